// These make a task's state from the snapshots of a checkpoint, at any parallelism.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/scratch_directory.h"
#include "state/database.h"
#include "state/state_files.h"

namespace inlet {

struct RestoredDatabase {
  /// This is null if the snapshots hold nothing for the task.
  std::unique_ptr<Database> database;
  /// These are those of its files that the folder has, and whether it differs from them.
  std::vector<StateFile> files;
  bool has_changed = false;
};

/// A snapshot of just these key groups is opened as it is. Others are copied record by record.
Result<RestoredDatabase> RestoreDatabase(const StateFolder& folder,
                                         const std::vector<RestoredState>& states,
                                         KeyGroupRange groups, ScratchDirectory& scratch,
                                         const Database::Options& options);

std::map<std::string, int64_t> RestoreCounters(const std::vector<RestoredState>& states);

}  // namespace inlet
