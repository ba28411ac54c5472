#pragma once

#include <optional>
#include <string>

#include "runtime/checkpoint/checkpoint.h"
#include "storage/numbered_files.h"

namespace inlet {

/// A checkpoint store holds one job's checkpoints in one directory. Only the highest counts: an
/// older one is never a fallback, since rows after it may be in the table already.
class CheckpointStore {
 public:
  CheckpointStore(Storage& storage, const std::string& directory);

  /// Returns the highest number in use, whether or not that file can be read.
  Result<std::optional<int64_t>> LatestNumber() const { return files_.Highest(); }
  /// A damaged checkpoint is an error that names it.
  Result<Checkpoint> Load(int64_t number) const;
  /// Returns the checkpoint that counts. That is `latest`, unless an instance that had stalled
  /// saved it after its table was dropped and a newer series had begun.
  Result<Checkpoint> LoadCurrent(int64_t latest) const;

  /// Claims the checkpoint's number, durably. Returns false if another instance has claimed it.
  Result<bool> Save(const Checkpoint& checkpoint) const;
  /// Notes that the checkpoint is published. The note is not durable: if it is lost, the checkpoint
  /// is published again.
  Status MarkPublished(const Checkpoint& checkpoint) const;
  Status DeleteBelow(int64_t number) const { return files_.DeleteBelow(number); }
  /// Deletes every checkpoint and then the state. A crash midway never leaves an older checkpoint
  /// as the highest.
  Status Clear() const;

 private:
  Storage& storage_;
  std::string directory_;
  NumberedFiles files_;
};

}  // namespace inlet
