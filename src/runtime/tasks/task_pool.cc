#include "runtime/tasks/task_pool.h"

#include <span>

#include "runtime/tasks/task.h"

namespace inlet {
namespace {

class MailboxLinks : public TaskLinks {
 public:
  MailboxLinks(int index, std::span<Mailbox<TaskMessage>> inboxes,
               Mailbox<CoordinatorMessage>& coordinator)
      : index_(index), inboxes_(inboxes), coordinator_(coordinator) {}

  std::optional<TaskMessage> Receive(Duration timeout) override {
    return inboxes_[index_].Receive(timeout);
  }
  void SendToPeer(int task, TaskMessage message, int64_t weight) override {
    inboxes_[task].Send(std::move(message), weight);
  }
  void SendToCoordinator(CoordinatorMessage message) override {
    coordinator_.Send(std::move(message), /*weight=*/1);
  }
  int64_t peer_load() const override {
    int64_t most = 0;
    for (const Mailbox<TaskMessage>& inbox : inboxes_) most = std::max(most, inbox.load());
    return most;
  }
  bool coordinator_is_busy() const override { return coordinator_.load() >= std::ssize(inboxes_); }

 private:
  const int index_;
  const std::span<Mailbox<TaskMessage>> inboxes_;
  Mailbox<CoordinatorMessage>& coordinator_;
};

}  // namespace

TaskPool::TaskPool(const JobSpec& spec, const Attempt& attempt,
                   Mailbox<CoordinatorMessage>& coordinator)
    : TaskPool(spec.options.parallelism) {
  for (int index = 0; index < spec.options.parallelism; ++index) {
    threads_.emplace_back([this, &spec, attempt, index, &coordinator] {
      MailboxLinks links(index, inboxes_, coordinator);
      RunTask(spec, attempt, index, links);
    });
  }
}

TaskPool::~TaskPool() { Broadcast(Halt{}); }

void TaskPool::Broadcast(const TaskMessage& message) {
  for (Mailbox<TaskMessage>& inbox : inboxes_) inbox.Send(message);
}

}  // namespace inlet
