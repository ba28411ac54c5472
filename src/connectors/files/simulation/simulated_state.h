#pragma once

#include <string>
#include <vector>

#include "base/scratch_directory.h"
#include "connectors/files/simulation/simulated_storage.h"
#include "state/state_files.h"

namespace inlet::simulation {

/// A simulated state has one byte for each row that a task has read. Like RocksDB it adds a file at
/// each barrier and merges some now and then, but the seed says when.
class SimulatedState {
 public:
  /// The names of its files start with `prefix`.
  SimulatedState(StateFolder folder, std::string prefix, KeyGroupRange groups)
      : folder_(std::move(folder)), prefix_(std::move(prefix)), snapshot_{.groups = groups} {}

  /// Downloads the task's files, and checks that they have just the rows before its position.
  Status Restore(const std::vector<RestoredState>& states, int64_t position);
  size_t file_count() const { return snapshot_.files.size(); }
  Result<StateSnapshot> AddRows(int64_t rows, Random& random);

 private:
  const StateFolder folder_;
  const std::string prefix_;
  ScratchDirectory scratch_;
  StateSnapshot snapshot_;
  int upload_count_ = 0;
};

}  // namespace inlet::simulation
