#include "cluster/submit/submission.h"

#include <fstream>
#include <sstream>

#include "base/environment.h"
#include "base/log.h"
#include "base/text.h"
#include "cluster/status_files.h"
#include "cluster/submit/child_process.h"
#include "cluster/submit/runtime_files.h"
#include "runtime/checkpoint/lease.h"
#include "runtime/status/job_monitor.h"
#include "runtime/status/status_file.h"

namespace inlet::cluster {
namespace {

using namespace std::chrono_literals;

/// When Flink's command has left and the job says nothing, this is all that ends the wait.
constexpr Duration kLongestSilence = 10min;

class Submission : public JobDelegate {
 public:
  explicit Submission(SubmissionPlan plan) : plan_(std::move(plan)) {}
  ~Submission() override { DeleteJar(); }

  Status Prepare(const JobSpec& spec, JobMonitor& monitor) override {
    folder_ = SplitUri(HomeJobDirectory(spec.host.home, spec.id)).path;
    ARROW_RETURN_NOT_OK(Pack(spec));
    files_.emplace(spec, name_);
    monitor.Update(
        [](JobStatus& status) { status.problem = "it waits for the cluster to start it"; });
    ARROW_RETURN_NOT_OK(spec.host.storage->Delete(files_->folder));
    ARROW_RETURN_NOT_OK(WriteClusterStatus(*spec.host.storage, files_->status, monitor.status()));
    monitor.PointToCluster(files_->status);
    monitor.Persist(/*now=*/true);
    return Status::OK();
  }

  Result<JobState> Run(const JobSpec& spec, JobMonitor& monitor,
                       const std::stop_token& stop) override {
    LogInfo("job {} goes to Flink ({}), whose output is in {}", spec.name, plan_.flink.target(),
            log().string());
    ChildProcess flink;
    ARROW_RETURN_NOT_OK(flink.Start(plan_.flink.Words(spec, jar()), log()));
    Result<JobState> outcome = Follow(spec, monitor, flink, stop);
    DeleteJar();
    return outcome;
  }

 private:
  std::filesystem::path log() const { return folder_ / "flink.log"; }
  /// The jar holds the job's passwords, so only its owner may enter this.
  std::filesystem::path private_folder() const { return folder_ / "submission"; }
  std::filesystem::path jar() const { return private_folder() / "inlet-job.jar"; }

  void DeleteJar() {
    std::error_code ignored;
    if (std::exchange(has_jar_, false)) std::filesystem::remove_all(private_folder(), ignored);
  }

  std::string Cause() const {
    std::ostringstream output;
    output << std::ifstream(log()).rdbuf();
    return FlinkRootCause(output.str());
  }

  Status Pack(const JobSpec& spec) {
    ARROW_ASSIGN_OR_RAISE(const auto classes, FindJobClasses(plan_.command));
    ARROW_ASSIGN_OR_RAISE(const auto files, FindRuntimeFiles(plan_.command));
    std::filesystem::remove_all(private_folder());
    has_jar_ = std::filesystem::create_directories(private_folder());
    std::filesystem::permissions(private_folder(), std::filesystem::perms::owner_all);
    const std::filesystem::path job = private_folder() / "job";
    ARROW_RETURN_NOT_OK(
        spec.host.storage->Replace("file:" + job.string(), plan_.describe(spec, name_)));

    std::vector<std::string> words = {
        plan_.flink.java(),
        "-Djava.io.tmpdir=" + FindEnvironment("TMPDIR").value_or("/tmp"),
        "-cp",
        classes,
        "inlet.flink.JobPacker",
        jar(),
        job,
        classes};
    for (const auto& [name, path] : files) words.insert(words.end(), {name, path});
    ChildProcess packer;
    ARROW_RETURN_NOT_OK(
        WithContext(packer.Start(words, log()), "Flink needs Java, in JAVA_HOME or on the PATH"));
    if (packer.WaitFor(1h) != 0) return Error("cannot pack the job for the cluster: {}", Cause());
    return Status::OK();
  }

  Result<JobState> Follow(const JobSpec& spec, JobMonitor& monitor, ChildProcess& flink,
                          const std::stop_token& stop) {
    bool has_asked_to_stop = false;
    bool has_explained = false;
    heard_time_ = NowMillis();
    while (true) {
      if (stop.stop_requested() && !has_asked_to_stop) {
        has_asked_to_stop = spec.host.storage->Replace(files_->stop_request, "").ok();
      }
      // In this order, the status is no older than the exit.
      const std::optional<int> exit = flink.WaitFor(0s);
      const auto status =
          ReadClusterStatus(*spec.host.storage, files_->status).ValueOr(std::nullopt);
      const bool has_started = status && status->has_started();
      if (has_started) Mirror(*status, monitor);
      if (!has_started && Duration(NowMillis() - heard_time_) > 1min &&
          !std::exchange(has_explained, true)) {
        LogNotice(
            "job {} has not started yet. It needs {}; Flink's web page shows what it waits for",
            spec.name, Count(spec.options.parallelism, "free slot"));
      }
      if (has_started && status->has_ended()) {
        // A cluster of the job's own goes only once Flink's command has heard the result.
        flink.WaitFor(1min);
        if (status->job.state == JobState::kFailed) return Error("{}", status->job.problem);
        return status->job.state;
      }
      if (exit.value_or(0) != 0) {
        return Error("Flink's command failed: {}\nAll its output is in {}{}", Cause(),
                     log().string(),
                     has_started ? "; `inlet status` tells whether the job runs on" : "");
      }
      if (exit && plan_.flink.stays_attached()) return JobState::kStopped;
      if (exit && has_started && plan_.detaches && !stop.stop_requested())
        return JobState::kRunning;
      if (exit && Duration(NowMillis() - heard_time_) > kLongestSilence) {
        return Error(
            "nothing has been heard of it for {}; look for it on the cluster, by the ids in {}",
            FormatDuration(kLongestSilence), log().string());
      }
      std::this_thread::sleep_for(250ms);
    }
  }

  /// Makes the log, the history and the dashboard here tell what they would of a job on this
  /// machine.
  void Mirror(const ClusterStatus& cluster, JobMonitor& monitor) {
    JobStatus now = cluster.job;
    if (cluster.is_abandoned()) {
      now.state = JobState::kRestarting;
      now.problem = fmt::format("its coordinator, {}, is gone; waiting for Flink",
                                cluster.process.ToString());
    }
    const JobStatus before = monitor.status();
    if (now.updated_time == heard_update_ && now.problem == before.problem) return;
    heard_update_ = now.updated_time;
    heard_time_ = NowMillis();
    if (before.flink_job_id != now.flink_job_id) {
      LogInfo("job {} runs on the cluster, as Flink job {}", now.name, now.flink_job_id);
      DeleteJar();
    }
    if (!now.problem.empty() && now.problem != before.problem && !cluster.has_ended()) {
      LogWarning("job {}: {}", now.name, now.problem);
    }
    for (const CommitRecord& commit : cluster.commits) {
      if (commit.checkpoint <= mirrored_checkpoint_) continue;
      mirrored_checkpoint_ = commit.checkpoint;
      monitor.OnCommit(commit);
    }
    monitor.Update([&](JobStatus& status) { status = now; });
    if (now.checkpoint != before.checkpoint) monitor.OnCheckpoint();
    monitor.LogWaits();
  }

  const SubmissionPlan plan_;
  const std::string name_ = RandomToken();
  /// The job's, in the home.
  std::filesystem::path folder_;
  bool has_jar_ = false;
  std::optional<StatusFiles> files_;
  /// The last news, by the coordinator's clock and by this machine's.
  int64_t heard_update_ = 0;
  int64_t heard_time_ = 0;
  int64_t mirrored_checkpoint_ = 0;
};

}  // namespace

std::shared_ptr<JobDelegate> MakeSubmission(SubmissionPlan plan) {
  return std::make_shared<Submission>(std::move(plan));
}

}  // namespace inlet::cluster
