#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/task/task_graph.h"

namespace inlet {

/// A task's links are its ways in and out, used on its thread. No send waits, and the messages from
/// one sender to one receiver keep their order.
class TaskLinks {
 public:
  virtual ~TaskLinks() = default;
  virtual std::optional<TaskMessage> Receive(Duration timeout) = 0;
  virtual void SendToPeer(int task, ChannelMessage message) = 0;
  virtual void SendToCoordinator(CoordinatorMessage message) = 0;
  /// Returns whether earlier reports still wait for the coordinator.
  virtual bool coordinator_is_busy() const = 0;
};

/// A task runs the whole job graph on one thread, over its share of the splits and of the keys.
class Task {
 public:
  /// The spec and the links must outlive the task.
  static Result<std::unique_ptr<Task>> Make(const TaskSpec& spec, int index, TaskLinks& links);

  /// Does one piece of work, and then handles the messages that have come. If there was no work, it
  /// waits a short while for one. Returns false once the task has been halted.
  Result<bool> RunOnce();

 private:
  Task(const TaskSpec& spec, int index, TaskLinks& links)
      : spec_(spec), index_(index), links_(links) {}

  /// Returns false once the task has been halted.
  Result<bool> HandleMessages(Duration wait);
  /// Returns whether there was any work.
  Result<bool> Work();
  Result<bool> ReadSomeSource(bool may_wait);
  Status AcknowledgeCheckpoint();
  /// Sends the acknowledgement if the state's upload has ended, or does within the timeout.
  Status AwaitUpload(Duration timeout);
  Status SpillExcess();

  Status Handle(const AssignSplits& message);
  Status Handle(TriggerCheckpoint message);
  Status Handle(const ControlWatermarks& message);
  Status Handle(const Halt& message);
  Status Handle(ChannelMessage message);

  TaskReport MakeReport();
  void Report();

  const TaskSpec& spec_;
  const int index_;
  TaskLinks& links_;
  std::unique_ptr<TaskGraph> graph_;

  size_t last_source_ = 0;
  int steps_since_read_ = 0;
  /// This counts the reads in a row that gave nothing, with no message from a peer in between.
  size_t empty_reads_ = 0;
  /// This is set while a barrier is under way.
  std::optional<TriggerCheckpoint> checkpoint_;
  /// The task goes on while its state is uploaded. This waits for that, and other reports behind
  /// it.
  std::optional<TaskReport> acknowledgement_;
  bool has_stopped_reading_ = false;
  bool is_halted_ = false;

  Clock::TimePoint next_report_;
  size_t reported_news_ = 0;
  /// These count the AssignSplits that have come, and those after which the graph has run dry.
  int received_assignments_ = 0;
  int settled_assignments_ = 0;
};

/// Runs a task until it is halted, and tells its coordinator if it fails.
void RunTask(const TaskSpec& spec, int index, TaskLinks& links);

}  // namespace inlet
