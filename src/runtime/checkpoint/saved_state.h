// These are what a checkpoint records of the operators' state.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "state/state_files.h"

namespace inlet {

/// A saved operator is one that keeps state, and that a load's rows reach.
struct SavedOperator {
  /// These two are OperatorNode::name and StateTraits::fingerprint.
  std::string name;
  std::string fingerprint;
  /// Bit i says that the load's rows reach input i.
  int inputs = 0;
  /// The state is stored under this id, which the operator got when its state was empty.
  std::string id;
};

/// A saved state is the state of one sink's queries in all tasks at one barrier.
struct SavedState {
  std::vector<StateSnapshot> snapshots;
  /// The final watermark has fired.
  bool is_drained = false;
};

using SavedStates = std::map<std::string, SavedState>;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedOperator, name, fingerprint, inputs, id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedState, snapshots, is_drained)

}  // namespace inlet
