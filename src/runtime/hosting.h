// A job's tasks are threads of this process unless src/cluster puts them on a Flink cluster. These
// interfaces carry the messages either way.
#pragma once

#include <memory>

#include "runtime/attempt_spec.h"
#include "runtime/task/mailbox.h"
#include "runtime/task/messages.h"

namespace inlet {

/// A task group is an attempt's tasks, as its coordinator sees them. Destroying it halts them.
class TaskGroup {
 public:
  virtual ~TaskGroup() = default;
  virtual void Send(size_t task, TaskMessage message) = 0;
  virtual void Broadcast(const TaskMessage& message) = 0;
};

/// A task launcher starts an attempt's tasks in other processes.
class TaskLauncher {
 public:
  virtual ~TaskLauncher() = default;
  /// The inbox must outlive the group.
  virtual std::unique_ptr<TaskGroup> Launch(const AttemptSpec& attempt,
                                            Mailbox<CoordinatorMessage>& inbox) = 0;
};

}  // namespace inlet
