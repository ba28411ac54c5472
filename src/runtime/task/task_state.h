#pragma once

#include <deque>
#include <map>
#include <optional>

#include "runtime/task/task_spec.h"
#include "state/state_store.h"

namespace inlet {

/// A task's state has a store for each sink whose queries keep state, since each is saved with its
/// own table. One more holds the state that no checkpoint keeps.
class TaskState {
 public:
  /// The spec must outlive the state.
  TaskState(const TaskSpec& spec, int task);

  /// Downloads the task's share of the checkpoint's state. Call it before any operator is made.
  Status Restore();

  ScratchDirectory& scratch() { return scratch_; }
  const OperatorState& OfOperator(size_t index) const { return operators_[index]; }
  /// Gives memory back if the budget asks for it.
  Status Relieve();

  Status BeginSnapshots();
  /// Returns the snapshots by sink once all are durable, or nothing if one takes longer.
  Result<std::optional<std::map<size_t, StateSnapshot>>> FinishSnapshots(Duration timeout);

 private:
  StateFolder FolderOf(size_t sink) const;

  const TaskSpec& spec_;
  const int task_;
  ScratchDirectory scratch_;
  std::map<std::optional<size_t>, StateStore> stores_;
  std::deque<OperatorState> operators_;
};

}  // namespace inlet
