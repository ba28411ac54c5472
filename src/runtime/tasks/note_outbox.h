#pragma once

#include <set>
#include <vector>

#include "runtime/hosting.h"

namespace inlet {

/// Keeps a task's notes from overtaking its rows. Messages keep their order only between two tasks,
/// so a note waits for a receipt from each third task that has been sent rows.
class NoteOutbox {
 public:
  NoteOutbox(int task, TaskLinks& links) : task_(task), links_(links) {}

  void OnRowsSent(int peer) { unasked_.insert(peer); }
  void Send(ExchangedNote message);
  void OnReceipt();
  bool empty() const { return waiting_.empty(); }

 private:
  void SendIfClear();

  const int task_;
  TaskLinks& links_;
  /// The tasks that have been sent rows since they were last asked for a receipt.
  std::set<int> unasked_;
  int receipts_due_ = 0;
  std::vector<ExchangedNote> waiting_;
};

}  // namespace inlet
