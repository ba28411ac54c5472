#include "base/exceptions.h"
#include "cluster/status_files.h"
#include "cluster/worker/message_frames.h"
#include "cluster/worker/workers.h"
#include "runtime/hosting.h"
#include "runtime/running_job.h"
#include "runtime/status/status_file.h"

namespace inlet::cluster {
namespace {

using namespace std::chrono_literals;

/// The coordinator's tasks are the other workers. It has one attempt at a time.
class WorkerLauncher : public TaskLauncher {
 public:
  WorkerLauncher(FlinkLink& link, size_t tasks) : link_(link), most_waiting_(4 * tasks) {}

  std::unique_ptr<TaskGroup> Launch(const AttemptSpec& attempt,
                                    Mailbox<CoordinatorMessage>& inbox) override {
    const MutexLock lock(mutex_);
    inbox_ = &inbox;
    epoch_ = attempt.attempt.epoch;
    if (has_hung_up_) inbox.Send(HangUpFailure());
    Post(Frame::Kind::kToTask, Frame::kEveryTask, {epoch_, attempt});
    return std::make_unique<Group>(*this, epoch_);
  }

  /// Waits while the coordinator is behind, so that reports do not pile up during a slow commit.
  void Deliver(Envelope envelope) {
    MutexLock lock(mutex_);
    while (inbox_ != nullptr && inbox_->size() >= most_waiting_) {
      lock.unlock();
      std::this_thread::sleep_for(5ms);
      lock.lock();
    }
    if (inbox_ == nullptr || envelope.epoch != epoch_) return;
    inbox_->Send(std::get<CoordinatorMessage>(std::move(envelope.message)));
  }

  /// No task will answer a barrier any more.
  void HangUp() {
    const MutexLock lock(mutex_);
    has_hung_up_ = true;
    if (inbox_ != nullptr) inbox_->Send(HangUpFailure());
  }

 private:
  class Group : public TaskGroup {
   public:
    Group(WorkerLauncher& owner, int64_t epoch) : owner_(owner), epoch_(epoch) {}
    ~Group() override {
      Broadcast(Halt{});
      const MutexLock lock(owner_.mutex_);
      owner_.inbox_ = nullptr;
    }

    void Send(size_t task, TaskMessage message) override {
      const bool has_splits = std::holds_alternative<AssignSplits>(message);
      owner_.Post(has_splits ? Frame::Kind::kSplits : Frame::Kind::kToTask,
                  static_cast<int32_t>(task), {epoch_, std::move(message)});
    }
    void Broadcast(const TaskMessage& message) final {
      owner_.Post(Frame::Kind::kToTask, Frame::kEveryTask, {epoch_, message});
    }

   private:
    WorkerLauncher& owner_;
    const int64_t epoch_;
  };

  static TaskFailure HangUpFailure() { return {Status::Cancelled("Flink has ended its tasks")}; }

  void Post(Frame::Kind kind, int32_t task, const Envelope& envelope) {
    Result<Frame> frame = ToFrame(kind, task, envelope);
    if (!frame.ok()) return link_.SendError(frame.status());
    link_.Send(frame.MoveValueUnsafe());
  }

  FlinkLink& link_;
  const size_t most_waiting_;
  Mutex mutex_;
  Mailbox<CoordinatorMessage>* inbox_ GUARDED_BY(mutex_) = nullptr;
  int64_t epoch_ GUARDED_BY(mutex_) = 0;
  bool has_hung_up_ GUARDED_BY(mutex_) = false;
};

std::string JobMetrics(const JobStatus& job) {
  std::map<std::string, int64_t> values = {
      {"rowsRead", job.rows_read},         {"skippedRecords", job.skipped_records},
      {"nulledFields", job.nulled_fields}, {"restarts", job.restarts},
      {"checkpoint", job.checkpoint},      {"hasProblem", job.problem.empty() ? 0 : 1}};
  if (job.last_commit_time) values["lastCommitTime"] = *job.last_commit_time;
  if (job.last_commit_millis) values["lastCommitDuration"] = std::llround(*job.last_commit_millis);
  if (job.watermark_delay_millis) values["watermarkDelay"] = *job.watermark_delay_millis;
  for (const SourceStatus& source : job.sources) {
    int64_t& lag = values[source.lag_unit == "byte" ? "pendingBytes" : "pendingRecords"];
    for (const SplitStatus& split : source.splits) lag += split.lag.value_or(0);
  }
  for (const SinkStatus& sink : job.sinks) {
    values["publishedRows"] += sink.rows;
    values["publishedFiles"] += sink.files;
    values["partitionCommits"] += sink.partition_commits;
    values["waitingPartitions"] += std::ssize(sink.waiting);
    values["lateRows"] += sink.late_rows;
    values["pendingCompactions"] += sink.pending_compactions;
  }
  std::string text;
  for (const auto& [name, value] : values) text += fmt::format("{} {}\n", name, value);
  return text;
}

/// Runs the job, and keeps the machine that submitted it informed.
class Supervisor {
 public:
  Supervisor(const JobSpec& spec, const std::string& flink_job_id, FlinkLink& link)
      : spec_(spec), flink_job_id_(flink_job_id), files_(spec, spec.host.submission), link_(link) {}

  /// A transient error asks Flink for a restart.
  Status Run(const std::stop_token& hung_up) {
    ARROW_ASSIGN_OR_RAISE(const auto before, ReadClusterStatus(storage(), files_.status));
    if (!before) {
      return Error(
          "{} is missing on {}: the table was dropped, the job was submitted again, or the table "
          "is on a disk that this node does not share",
          files_.status, ProcessId::Self().host);
    }
    last_ = before->job;
    // Flink may restart a job that has just ended, which must not insert again.
    if (before->has_ended()) {
      return last_.state == JobState::kFailed ? Error("{}", last_.problem) : Status::OK();
    }
    if (IsAskedToStop()) return End(JobState::kStopped, "");

    const auto started = RunningJob::Start(spec_, /*lease=*/nullptr, hung_up);
    if (!started.ok()) {
      if (hung_up.stop_requested()) return Status::OK();
      return End(IsTransient(started.status()) ? JobState::kRestarting : JobState::kFailed,
                 started.status().message());
    }
    return Watch(**started, hung_up);
  }

 private:
  Storage& storage() const { return *spec_.host.storage; }

  bool IsAskedToStop() const {
    return storage().Stat(files_.stop_request).ValueOr(std::nullopt).has_value();
  }

  Status Watch(RunningJob& job, const std::stop_token& hung_up) {
    const std::stop_callback on_hang_up(hung_up, [&] { job.RequestStop(); });
    for (bool has_ended = false; !has_ended;) {
      has_ended = job.WaitFor(1s);
      if (hung_up.stop_requested()) return Status::OK();
      last_ = job.status();
      commits_ = job.CommitsAfter(NowMillis() - Duration(5s).count());
      link_.Send(Frame::Text(Frame::Kind::kMetrics, JobMetrics(last_)));
      if (has_ended || job.WaitFor(0s)) continue;
      ARROW_UNUSED(Publish());  // The job itself speaks of storage that is down.
      if (IsAskedToStop()) job.RequestStop();
    }
    const Status outcome = job.Wait();
    if (outcome.ok()) return End(last_.state, "");
    // A coordinator that Flink had given up may have started late and taken the lease. If the
    // holder is another run instead, the next start says so.
    if (Lease::FindHolder(storage(), spec_.Directory()).ValueOr(std::nullopt)) {
      return MarkTransient(outcome);
    }
    return End(JobState::kFailed, last_.problem.empty() ? outcome.message() : last_.problem);
  }

  Status End(JobState state, const std::string& problem) {
    last_.state = state;
    last_.problem = problem;
    const Status published = Publish();
    if (state == JobState::kFailed) return Error("{}", problem);
    return state == JobState::kRestarting ? TransientError("{}", problem) : published;
  }

  // Looks first, so as not to bring back the folder of a dropped table.
  Status Publish() {
    last_.flink_job_id = flink_job_id_;
    last_.updated_time = NowMillis();
    ARROW_ASSIGN_OR_RAISE(const auto found, storage().Stat(files_.status));
    return found ? WriteClusterStatus(storage(), files_.status, last_, commits_) : Status::OK();
  }

  const JobSpec& spec_;
  const std::string flink_job_id_;
  const StatusFiles files_;
  FlinkLink& link_;
  JobStatus last_;
  std::vector<CommitRecord> commits_;
};

Status DeliverAll(FlinkLink& link, WorkerLauncher& launcher) {
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<Frame> frame, link.Receive());
    if (!frame) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(Envelope envelope, ToEnvelope(*frame));
    launcher.Deliver(std::move(envelope));
  }
}

}  // namespace

Status ServeCoordinator(JobSpec spec, const std::string& flink_job_id, FlinkLink& link) {
  const auto launcher = std::make_shared<WorkerLauncher>(link, spec.options.parallelism);
  spec.host.launcher = launcher;
  std::jthread supervisor([&](const std::stop_token& hung_up) {
    const Status outcome =
        CatchExceptions([&] { return Supervisor(spec, flink_job_id, link).Run(hung_up); });
    if (hung_up.stop_requested()) return;
    if (!outcome.ok()) return link.SendError(outcome);
    link.Send(Frame::Text(Frame::Kind::kEnd, ""));
  });
  const Status delivered = CatchExceptions([&] { return DeliverAll(link, *launcher); });
  supervisor.request_stop();
  launcher->HangUp();
  return delivered;
}

}  // namespace inlet::cluster
