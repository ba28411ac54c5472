#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/hosting.h"
#include "runtime/tasks/note_outbox.h"
#include "runtime/tasks/task_source.h"

namespace inlet {

/// One thread's pipeline: read, decode, compute, write. A slow sink slows the reading, since
/// nothing is queued between the steps.
class Task {
 public:
  Task(const JobSpec& spec, const Attempt& attempt, int index, TaskLinks& links);

  /// Until a Halt or an error.
  Status Run();

 private:
  struct Output {
    std::unique_ptr<SinkWriter> writer;
    /// Null if rows stay in this task.
    std::unique_ptr<Router> router;
    /// This task's share of the sink's limit; 0 for none.
    double rows_per_second = 0;
    /// When the rows delivered so far have used up their time.
    std::chrono::steady_clock::time_point paid_until;
  };

  Status OpenOutputs();
  Status SpillExcess();
  Status Dispatch(const TaskMessage& message);
  Status Handle(const AssignSplits& message);
  Status Handle(const TakeBarrier& message);
  Status Handle(const Halt& message);
  Status Handle(const ExchangedRows& message);
  Status Handle(const ExchangeMark& message);
  Status Handle(const ExchangedNote& message);
  Status Handle(const ReceiptRequest& message);
  Status Handle(const Receipt& message);

  bool HasInput() const;
  /// How long to leave the sources unread, for the sake of a rate limit or a slower peer.
  Duration ReadingPause() const;
  Status ReadOnce();
  Status Emit(TaskSource& source, size_t table, DecodedBatch& batch);
  /// Sends rows along a branch, except those that it finds bad, which `reject` gets.
  Status RunBranch(const Branch& branch, const BatchPtr& rows, const RowKind* kinds,
                   const std::function<Status(int64_t, const Status&)>& reject);
  Status Deliver(size_t sink, const BatchPtr& batch, RowTag tag = 0);
  Status Write(size_t sink, const BatchPtr& batch, RowTag tag);
  RowTag TagOf(const Branch& branch) const;
  Status AdvanceBarrier();
  void Report(std::optional<std::vector<Json>> flushed = std::nullopt);

  const JobSpec& spec_;
  const Attempt attempt_;
  const int index_;
  TaskLinks& links_;

  std::vector<TaskSource> sources_;
  std::vector<Output> outputs_;
  size_t next_source_ = 0;
  /// Reads in a row that gave nothing, with no rows from a peer in between.
  size_t empty_reads_ = 0;
  TaskCounters counters_;
  std::chrono::steady_clock::time_point next_report_;

  /// The other tasks that exchange rows or notes with this one: all of them, or none.
  const size_t peers_;
  NoteOutbox notes_;
  size_t peer_marks_ = 0;
  bool has_marked_ = false;
  int64_t barriers_passed_ = 0;
  bool in_barrier_ = false;
  TakeBarrier barrier_;
  /// What a quicker peer sent after the barrier that this task is still in.
  std::vector<TaskMessage> early_messages_;

  bool reading_ended_ = false;
  bool satisfied_ = false;
  bool halted_ = false;
};

/// Runs a task until it is halted, and tells its coordinator if it fails.
void RunTask(const JobSpec& spec, const Attempt& attempt, int index, TaskLinks& links);

/// A task stops reading while a queue of rows for a peer is this heavy.
int64_t InboxLimit(const JobSpec& spec);
/// What rows count for in such a queue.
int64_t InboxWeight(const JobSpec& spec, const ExchangedRows& rows);

inline constexpr Duration kReportInterval{250};

/// When to report again after a report that began at `start`. A costly one, as with thousands of
/// splits, is made less often.
std::chrono::steady_clock::time_point NextReportTime(std::chrono::steady_clock::time_point start);

/// How a job's memory limit is shared out.
ReadContext MakeReadContext(const JobSpec& spec, int task_index);

}  // namespace inlet
