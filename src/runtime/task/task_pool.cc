#include "runtime/task/task_pool.h"

#include <span>

#include "runtime/task/task.h"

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
  void SendToPeer(int task, ChannelMessage message) override {
    inboxes_[task].Send(std::move(message));
  }
  void SendToCoordinator(CoordinatorMessage message) override {
    coordinator_.Send(std::move(message));
  }
  bool coordinator_is_busy() const override { return coordinator_.size() >= inboxes_.size(); }

 private:
  const int index_;
  const std::span<Mailbox<TaskMessage>> inboxes_;
  Mailbox<CoordinatorMessage>& coordinator_;
};

}  // namespace

TaskPool::TaskPool(TaskSpec spec, Mailbox<CoordinatorMessage>& coordinator)
    : TaskPool(std::move(spec)) {
  for (int index = 0; index < spec_.task_count(); ++index) {
    threads_.emplace_back([this, index, &coordinator] {
      MailboxLinks links(index, inboxes_, coordinator);
      RunTask(spec_, index, links);
    });
  }
}

TaskPool::~TaskPool() { Broadcast(Halt{}); }

void TaskPool::Broadcast(const TaskMessage& message) {
  for (Mailbox<TaskMessage>& inbox : inboxes_) inbox.Send(message);
}

}  // namespace inlet
