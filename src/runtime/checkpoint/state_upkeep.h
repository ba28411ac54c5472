// These keep a job's state folder in step with its checkpoints. A file's name starts with the epoch
// of the attempt that wrote it, so an instance that has stalled never deletes a successor's file.
#pragma once

#include <map>
#include <string>

#include "runtime/api/attempt.h"
#include "runtime/checkpoint/checkpoint.h"

namespace inlet {

/// Returns the state folder of the job whose whole checkpoints are in this directory.
StateFolder StateFolderOf(Storage& storage, const std::string& checkpoint_directory);

/// Returns what the names of an attempt's state files start with.
std::string StateFilePrefix(const Attempt& attempt);

/// Copies the files of the states that are in other folders into the job's own, and names the
/// copies in the checkpoint. `origins` has the checkpoint directory of each such state.
Status AdoptStates(const std::map<std::string, std::string>& origins, const StateFolder& own,
                   const Attempt& attempt, Storage& storage, Checkpoint& checkpoint);

/// Makes this the state of all running loads.
void ReplaceRunningState(SavedState state, Checkpoint& checkpoint);

/// Deletes the files that only `before` refers to. REQUIRES: `after` has been saved.
Status DeleteReplacedFiles(const StateFolder& folder, const SavedStates& before,
                           const SavedStates& after);
/// Deletes all files up to this epoch that a saved checkpoint does not refer to.
Status DeleteOrphanFiles(const StateFolder& folder, const SavedStates& states, int64_t epoch);

}  // namespace inlet
