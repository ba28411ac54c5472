#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/checkpoint/checkpoint_store.h"
#include "runtime/job_spec.h"

namespace inlet {

/// Job checkpoints write each checkpoint to all of a job's folders. The whole checkpoint is saved
/// first, and is the decision. Each table then gets a copy of its own part before anything is
/// published, so a table always knows what it holds, whatever becomes of the others. The home gets
/// the part of the sinks that have no directory. The spec's storage must outlive it.
class JobCheckpoints {
 public:
  /// `directory` is where the whole checkpoint goes.
  JobCheckpoints(const JobSpec& spec, const std::string& directory);

  /// Claims the checkpoint's number everywhere. Returns false if another instance has claimed it.
  Result<bool> Save(const Checkpoint& checkpoint) const;
  Status MarkPublished(const Checkpoint& checkpoint) const;
  Status DeleteBelow(int64_t number) const;
  Status Clear() const;
  bool has_copies() const { return folders_.size() > 1; }

 private:
  struct Folder {
    CheckpointStore store;
    /// The table that the folder is in, if any.
    std::string location;
  };

  /// Returns the checkpoint's part for a folder that does not have the whole.
  Checkpoint PartFor(const Checkpoint& checkpoint, const Folder& folder) const;

  /// A merged reader is a source that serves several tables, each of which has a
  /// SavedPosition::slot.
  struct MergedReader {
    std::shared_ptr<const Source> source;
    std::vector<std::string> slots;
  };

  std::map<std::string, MergedReader> merged_readers_;
  /// The first has the whole checkpoint.
  std::vector<Folder> folders_;
};

/// Returns the error for a checkpoint number that another instance has taken. The start must decide
/// again.
Status NumberTaken(int64_t number);

}  // namespace inlet
