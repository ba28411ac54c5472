#include "runtime/tasks/note_outbox.h"

#include <utility>

namespace inlet {

void NoteOutbox::Send(ExchangedNote message) {
  std::erase_if(unasked_, [&](int peer) {
    if (peer == message.note.task) return false;
    links_.SendToPeer(peer, ReceiptRequest{task_}, /*weight=*/0);
    ++receipts_due_;
    return true;
  });
  waiting_.push_back(std::move(message));
  SendIfClear();
}

void NoteOutbox::OnReceipt() {
  --receipts_due_;
  SendIfClear();
}

void NoteOutbox::SendIfClear() {
  if (receipts_due_ > 0) return;
  for (ExchangedNote& message : std::exchange(waiting_, {})) {
    const int receiver = std::exchange(message.note.task, task_);
    links_.SendToPeer(receiver, std::move(message), /*weight=*/0);
  }
}

}  // namespace inlet
