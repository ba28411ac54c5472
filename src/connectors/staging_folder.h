#pragma once

#include <memory>
#include <string>

#include "runtime/api/attempt.h"
#include "storage/storage.h"

namespace inlet {

/// A staging folder is where a sink without a location keeps Arrow IPC streams until their
/// checkpoint is published. All such sinks of a job share it. A file's name is
/// `<connector>-<epoch>-<random>.arrows`.
class StagingFolder {
 public:
  StagingFolder(std::shared_ptr<Storage> storage, const Attempt& attempt, std::string connector);

  /// Returns a name that no other file has.
  std::string NewName() const;
  std::string UriOf(const std::string& name) const;
  Result<bool> Exists(const std::string& name) const;
  Status Delete(const std::string& name) const { return storage_->Delete(UriOf(name)); }
  /// Makes the names of closed files durable, and the deletions.
  Status Sync() const { return storage_->SyncDirectory(directory_); }
  /// Deletes what earlier attempts left, for every sink of this connector in the job.
  Status DeleteAbandoned() const;

 protected:
  Storage& storage() const { return *storage_; }

 private:
  const std::shared_ptr<Storage> storage_;
  const std::string directory_;
  const std::string connector_;
  const int64_t epoch_;
};

}  // namespace inlet
