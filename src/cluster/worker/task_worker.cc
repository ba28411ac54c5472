#include <numeric>

#include "base/exceptions.h"
#include "cluster/worker/message_frames.h"
#include "cluster/worker/workers.h"
#include "runtime/task/mailbox.h"
#include "runtime/task/task.h"

namespace inlet::cluster {
namespace {

/// What a worker counts over all its attempts. The link's writer may use it until the process ends.
struct WorkerTotals {
  std::atomic<int64_t> unsent_reports = 0;
  int64_t rows_read = 0;
  int64_t rows_written = 0;
  int64_t skipped_records = 0;
  int64_t metrics_time = 0;
};

/// A hosted task is the task of one attempt. A peer's rows may come before the coordinator's
/// AttemptSpec, and wait in its inbox.
class HostedTask : public TaskLinks {
 public:
  HostedTask(JobSpec job, int64_t epoch, FlinkLink& link, WorkerTotals& totals)
      : job_(std::move(job)), epoch_(epoch), link_(link), totals_(totals) {}
  ~HostedTask() override { inbox_.Send(Halt{}); }

  int64_t epoch() const { return epoch_; }

  void Begin(const AttemptSpec& attempt, int index) {
    const Status arranged =
        CatchExceptions([&] { return job_.Rearrange(attempt.added_columns, attempt.readers); });
    if (!arranged.ok()) return SendToCoordinator(TaskFailure{arranged});
    thread_ = std::jthread(
        [this, spec = MakeTaskSpec(job_, attempt), index] { RunTask(spec, index, *this); });
  }

  /// Never waits. All edges share the one pipe from Flink, so waiting for one of them would hold up
  /// the others, and two exchanges in a row could deadlock. The senders' credits bound the inbox.
  void Accept(TaskMessage message) { inbox_.Send(std::move(message)); }

  std::optional<TaskMessage> Receive(Duration timeout) override { return inbox_.Receive(timeout); }

  void SendToPeer(int task, ChannelMessage message) override {
    Post(ToFrame(Frame::Kind::kToPeer, task, {epoch_, TaskMessage(std::move(message))}));
  }

  void SendToCoordinator(CoordinatorMessage message) override {
    if (const auto* report = std::get_if<TaskReport>(&message)) Count(report->counters);
    Post(ToFrame(Frame::Kind::kToCoordinator, 0, {epoch_, std::move(message)}),
         &totals_.unsent_reports);
  }

  bool coordinator_is_busy() const override { return totals_.unsent_reports > 0; }

 private:
  void Post(Result<Frame> frame, std::atomic<int64_t>* unsent = nullptr) {
    if (!frame.ok()) return link_.SendError(frame.status());
    link_.Send(frame.MoveValueUnsafe(), unsent);
  }

  void Count(const TaskCounters& counters) {
    totals_.rows_read += std::reduce(counters.rows_read.begin(), counters.rows_read.end());
    totals_.rows_written += std::reduce(counters.rows_written.begin(), counters.rows_written.end());
    totals_.skipped_records += counters.skipped_records;
    if (NowMillis() - totals_.metrics_time < 1000) return;
    totals_.metrics_time = NowMillis();
    link_.Send(
        Frame::Text(Frame::Kind::kMetrics,
                    fmt::format("rowsRead {}\nrowsWritten {}\nskippedRecords {}", totals_.rows_read,
                                totals_.rows_written, totals_.skipped_records)));
  }

  JobSpec job_;
  const int64_t epoch_;
  FlinkLink& link_;
  WorkerTotals& totals_;
  Mailbox<TaskMessage> inbox_;
  std::jthread thread_;
};

}  // namespace

Status ServeTask(const JobSpec& spec, int index, FlinkLink& link) {
  static WorkerTotals totals;
  std::optional<HostedTask> task;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<Frame> frame, link.Receive());
    if (!frame) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(Envelope envelope, ToEnvelope(*frame));
    if (!task || envelope.epoch > task->epoch()) task.emplace(spec, envelope.epoch, link, totals);
    if (envelope.epoch < task->epoch()) continue;
    if (const auto* begin = std::get_if<AttemptSpec>(&envelope.message)) {
      task->Begin(*begin, index);
    } else {
      task->Accept(std::get<TaskMessage>(std::move(envelope.message)));
    }
  }
}

}  // namespace inlet::cluster
