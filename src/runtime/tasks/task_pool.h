#pragma once

#include <thread>
#include <vector>

#include "runtime/hosting.h"

namespace inlet {

/// Hosts an attempt's tasks on threads of this process.
class TaskPool : public TaskGroup {
 public:
  TaskPool(const JobSpec& spec, const Attempt& attempt, Mailbox<CoordinatorMessage>& coordinator);
  /// Halts the tasks and waits for them.
  ~TaskPool() override;

  void Send(size_t task, TaskMessage message) override { inboxes_[task].Send(std::move(message)); }
  void Broadcast(const TaskMessage& message) final;

 private:
  /// Delegated to, so that the destructor halts the tasks even if a later thread cannot start.
  explicit TaskPool(size_t size) : inboxes_(size) {}

  std::vector<Mailbox<TaskMessage>> inboxes_;
  std::vector<std::jthread> threads_;
};

}  // namespace inlet
