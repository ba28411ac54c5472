#include "inlet/cluster.h"

#include <arrow/compute/initialize.h>
#include <unistd.h>

#include <csignal>

#include "base/exceptions.h"
#include "cluster/submit/flink_command.h"
#include "cluster/worker/workers.h"
#include "session/bundle.h"
#include "session/shipping/shipped_job.h"

namespace inlet {
namespace {

Status Serve(const WorkerRole& role, cluster::FlinkLink& link) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<cluster::Frame> first, link.Receive());
  if (!first || first->kind != cluster::Frame::Kind::kJob) {
    return Error("a worker's input must come from Flink; `inlet run --cluster` starts it there");
  }
  ARROW_RETURN_NOT_OK(arrow::compute::Initialize());
  ARROW_ASSIGN_OR_RAISE(JobSpec spec, ReceiveJob(std::string_view(*first->payload)));
  // Flink has the last word, since its adaptive scheduler may rescale a job.
  spec.options.parallelism = role.task_count;
  return role.task ? cluster::ServeTask(spec, *role.task, link)
                   : cluster::ServeCoordinator(std::move(spec), role.flink_job_id, link);
}

}  // namespace

Result<std::string> FindFlinkConfiguration() {
  ARROW_ASSIGN_OR_RAISE(const auto home, cluster::FlinkHome::Find());
  return home.conf_directory.string();
}

Status RunWorker(const WorkerRole& role) {
  UseBundledFiles();
  std::signal(SIGPIPE, SIG_IGN);
  // What a print sink or a library writes must go to the log, and not between the frames.
  const int output = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  cluster::ExitAfterHangUp(STDIN_FILENO);
  cluster::FlinkLink link(dup(STDIN_FILENO), output);
  const Status outcome = CatchExceptions([&] { return Serve(role, link); });
  if (!outcome.ok()) link.SendError(outcome);
  return outcome;
}

}  // namespace inlet
