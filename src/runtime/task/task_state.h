#pragma once

#include <deque>
#include <optional>

#include "runtime/task/task_spec.h"
#include "state/state_store.h"

namespace inlet {

/// A task's state is its store, with the key groups and the folder that the attempt gives it.
class TaskState {
 public:
  /// The spec must outlive the state.
  TaskState(const TaskSpec& spec, int task);

  /// Downloads the task's share of the checkpoint's state. Call it before any operator is made.
  Status Restore();

  StateStore& store() { return store_; }
  ScratchDirectory& scratch() { return scratch_; }
  const OperatorState& OfOperator(size_t index) const { return operators_[index]; }

  /// Returns whether checkpoints keep any of it. The other two may be called only then.
  bool is_saved() const { return folder_.has_value(); }
  Status BeginSnapshot();
  Result<std::optional<StateSnapshot>> FinishSnapshot(Duration timeout) {
    return store_.FinishSnapshot(timeout);
  }

 private:
  const TaskSpec& spec_;
  const int task_;
  ScratchDirectory scratch_;
  StateStore store_;
  std::optional<StateFolder> folder_;
  std::deque<OperatorState> operators_;
};

}  // namespace inlet
