// These keep a job's state folders in step with its checkpoints. A file's name starts with the
// epoch of the attempt that wrote it, so an instance that has stalled never deletes a successor's
// file.
#pragma once

#include <map>
#include <string>

#include "runtime/api/attempt.h"
#include "runtime/checkpoint/checkpoint.h"

namespace inlet {

StateFolder StateFolderOf(Storage& storage, const std::string& directory);

/// Returns what the names of an attempt's state files start with.
std::string StateFilePrefix(const Attempt& attempt);

/// Copies a state's files into another folder, and renames them to start with `prefix`.
Status CopyState(SavedState& state, const StateFolder& from, const StateFolder& to,
                 const std::string& prefix);

/// Makes each of these the state of the running loads of the sink with its key.
void ReplaceRunningStates(std::map<std::string, SavedState> states, Checkpoint& checkpoint);

/// Deletes the files that only `before` refers to. REQUIRES: `after` has been saved.
Status DeleteReplacedFiles(const StateFolder& folder, const SavedStates& before,
                           const SavedStates& after);
/// Deletes all files up to this epoch that a saved checkpoint does not refer to.
Status DeleteOrphanFiles(const StateFolder& folder, const SavedStates& states, int64_t epoch);

}  // namespace inlet
