#include "runtime/task/task.h"

#include <algorithm>
#include <utility>

#include "base/exceptions.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;

/// A task whose sources are all empty leaves its messages unread for at most this long.
constexpr Duration kLongestRead = 100ms;
/// While its state is uploaded, a task without work looks for the end of that so often.
constexpr Duration kUploadPoll = 2ms;
/// Peers that keep a task busy must not starve its own splits, which hold the watermark back.
constexpr int kMostStepsBetweenReads = 64;

Status RunUntilHalted(const TaskSpec& spec, int index, TaskLinks& links) {
  ARROW_ASSIGN_OR_RAISE(const auto task, Task::Make(spec, index, links));
  for (bool goes_on = true; goes_on;) {
    ARROW_ASSIGN_OR_RAISE(goes_on, task->RunOnce());
  }
  return Status::OK();
}

}  // namespace

void RunTask(const TaskSpec& spec, int index, TaskLinks& links) {
  const Status status = CatchExceptions([&] { return RunUntilHalted(spec, index, links); });
  if (!status.ok()) links.SendToCoordinator(TaskFailure{status});
}

Result<std::unique_ptr<Task>> Task::Make(const TaskSpec& spec, int index, TaskLinks& links) {
  std::unique_ptr<Task> self(new Task(spec, index, links));
  ARROW_ASSIGN_OR_RAISE(self->graph_,
                        TaskGraph::Make(spec, index, [&links](int task, ChannelMessage message) {
                          links.SendToPeer(task, std::move(message));
                        }));
  return self;
}

Result<bool> Task::RunOnce() {
  ARROW_ASSIGN_OR_RAISE(const bool has_worked, Work());
  if (spec_.memory != nullptr && spec_.memory->is_short()) ARROW_RETURN_NOT_OK(SpillExcess());
  if (acknowledgement_) {
    ARROW_RETURN_NOT_OK(AwaitUpload(has_worked ? 0ms : kUploadPoll));
    return HandleMessages(0ms);
  }
  // Reports must not pile up while the coordinator is busy with a slow commit.
  if (spec_.clock->Monotonic() >= next_report_ && !links_.coordinator_is_busy()) {
    Report();
    return true;
  }
  return HandleMessages(
      has_worked ? 0ms : std::min(kReportInterval, graph_->time_to_wake().value_or(1h)));
}

Result<bool> Task::HandleMessages(Duration wait) {
  for (auto message = links_.Receive(wait); message; message = links_.Receive(0ms)) {
    ARROW_RETURN_NOT_OK(
        std::visit([this](auto& held) { return Handle(std::move(held)); }, *message));
    if (is_halted_) return false;
  }
  return true;
}

Result<bool> Task::Work() {
  if (++steps_since_read_ > kMostStepsBetweenReads) {
    ARROW_ASSIGN_OR_RAISE(const bool has_read, ReadSomeSource(/*may_wait=*/false));
    if (has_read) return true;
  }
  ARROW_ASSIGN_OR_RAISE(const bool has_stepped, graph_->Step());
  if (has_stepped) return true;
  if (checkpoint_) {
    if (!graph_->has_passed_barrier()) return false;
    ARROW_RETURN_NOT_OK(AcknowledgeCheckpoint());
    return true;
  }
  if (!acknowledgement_ &&
      (graph_->CountNews() != reported_news_ || settled_assignments_ != received_assignments_)) {
    settled_assignments_ = received_assignments_;
    Report();
    return true;
  }
  return ReadSomeSource(/*may_wait=*/true);
}

// Sources take turns. The wait grows only while all are empty, so that a quiet source delays
// neither a busy one nor the rows that peers send.
Result<bool> Task::ReadSomeSource(bool may_wait) {
  steps_since_read_ = 0;
  if (has_stopped_reading_) return false;
  const std::vector<size_t> readable = graph_->FindReadableSources();
  if (readable.empty()) return false;
  const auto next = std::ranges::upper_bound(readable, last_source_);
  last_source_ = next != readable.end() ? *next : readable.front();
  const auto empty_rounds = may_wait ? static_cast<int64_t>(empty_reads_ / readable.size()) : 0;
  const Duration timeout = std::min(
      {empty_rounds * 2ms, (acknowledgement_ ? kUploadPoll : kLongestRead) / std::ssize(readable),
       graph_->time_to_wake().value_or(kLongestRead)});
  ARROW_ASSIGN_OR_RAISE(const bool has_rows, graph_->Read(last_source_, timeout));
  empty_reads_ = has_rows ? 0 : empty_reads_ + 1;
  return true;
}

// Every sender's barrier has arrived, so the writers hold exactly the rows that come from before
// the sources' barriers, and the readers are still at those positions.
Status Task::AcknowledgeCheckpoint() {
  std::vector<Json> flushed;
  for (SinkRunner* sink : graph_->sinks()) {
    ARROW_ASSIGN_OR_RAISE(flushed.emplace_back(), sink->Flush(*checkpoint_));
  }
  ARROW_RETURN_NOT_OK(graph_->state().BeginSnapshots());
  acknowledgement_ = MakeReport();
  acknowledgement_->flushed = std::move(flushed);
  checkpoint_.reset();
  graph_->EndBarrier();
  return AwaitUpload(0ms);
}

Status Task::AwaitUpload(Duration timeout) {
  ARROW_ASSIGN_OR_RAISE(auto snapshots, graph_->state().FinishSnapshots(timeout));
  if (!snapshots) return Status::OK();
  acknowledgement_->states = *std::move(snapshots);
  links_.SendToCoordinator(*std::exchange(acknowledgement_, {}));
  return Status::OK();
}

Status Task::SpillExcess() {
  ARROW_RETURN_NOT_OK(graph_->state().Relieve());
  for (SinkRunner* sink : graph_->sinks()) ARROW_RETURN_NOT_OK(sink->SpillExcess());
  return Status::OK();
}

Status Task::Handle(const AssignSplits& message) {
  ++received_assignments_;
  return graph_->Assign(message);
}

Status Task::Handle(TriggerCheckpoint message) {
  has_stopped_reading_ = message.is_last;
  if (message.drains) graph_->Drain();
  checkpoint_ = std::move(message);
  graph_->BeginBarrier();
  return Status::OK();
}

Status Task::Handle(const ControlWatermarks& message) {
  empty_reads_ = 0;
  graph_->Control(message);
  return Status::OK();
}

Status Task::Handle(const Halt&) {
  is_halted_ = true;
  return Status::OK();
}

Status Task::Handle(ChannelMessage message) {
  empty_reads_ = 0;
  graph_->Deliver(std::move(message));
  return Status::OK();
}

TaskReport Task::MakeReport() {
  const Clock::TimePoint start = spec_.clock->Monotonic();
  TaskReport report{.task = index_, .assignments = settled_assignments_};
  reported_news_ = graph_->CountNews();
  graph_->Report(report);
  next_report_ = NextReportTime(*spec_.clock, start);
  return report;
}

void Task::Report() { links_.SendToCoordinator(MakeReport()); }

}  // namespace inlet
