#include "runtime/tasks/task_pool.h"

#include "base/exceptions.h"
#include "runtime/tasks/task.h"

namespace inlet {

TaskPool::TaskPool(const JobSpec& spec, const Attempt& attempt,
                   Mailbox<CoordinatorMessage>& coordinator)
    : TaskPool(spec.options.parallelism) {
  for (int index = 0; index < spec.options.parallelism; ++index) {
    threads_.emplace_back([this, &spec, attempt, index, &coordinator] {
      const Status status =
          CatchExceptions([&] { return Task(spec, attempt, index, inboxes_, coordinator).Run(); });
      if (!status.ok()) coordinator.Send(TaskFailure{status});
    });
  }
}

TaskPool::~TaskPool() { Broadcast(Halt{}); }

void TaskPool::Broadcast(const TaskMessage& message) {
  for (Mailbox<TaskMessage>& inbox : inboxes_) inbox.Send(message);
}

}  // namespace inlet
