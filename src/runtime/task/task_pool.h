#pragma once

#include <thread>
#include <vector>

#include "runtime/hosting.h"

namespace inlet {

/// A task pool runs an attempt's tasks on threads of this process.
class TaskPool : public TaskGroup {
 public:
  TaskPool(TaskSpec spec, Mailbox<CoordinatorMessage>& coordinator);
  /// Halts the tasks and waits for them.
  ~TaskPool() override;

  void Send(size_t task, TaskMessage message) override { inboxes_[task].Send(std::move(message)); }
  void Broadcast(const TaskMessage& message) final;

 private:
  /// The other constructor delegates to this one, so that the destructor halts the tasks even if a
  /// later thread cannot start.
  explicit TaskPool(TaskSpec spec) : spec_(std::move(spec)), inboxes_(spec_.task_count()) {}

  const TaskSpec spec_;
  std::vector<Mailbox<TaskMessage>> inboxes_;
  std::vector<std::jthread> threads_;
};

}  // namespace inlet
