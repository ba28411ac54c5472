// State files are the immutable copies of a task's state that checkpoints refer to.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/json.h"
#include "storage/storage.h"

namespace inlet {

class ScratchDirectory;

struct StateFile {
  /// The file has this name in the job's state folder, and `local_name` in the task's database.
  std::string name;
  std::string local_name;
  int64_t size = 0;
  /// This is XXH3-64 of the content, in hexadecimal.
  std::string checksum;

  bool operator==(const StateFile&) const = default;
};

/// A range of key groups includes its first and excludes its end.
struct KeyGroupRange {
  int first = 0;
  int end = 0;

  bool Contains(int group) const { return group >= first && group < end; }
  bool operator==(const KeyGroupRange&) const = default;
};

/// A state snapshot is the state of one store at one barrier.
struct StateSnapshot {
  KeyGroupRange groups;
  /// There are none until the task has stored something.
  std::vector<StateFile> files;
  /// Counters belong to no key, so a new task takes the highest among all snapshots.
  std::map<std::string, int64_t> counters;

  bool operator==(const StateSnapshot&) const = default;
};

/// A restored state is a set of snapshots, and the operators that go on with their part of it.
struct RestoredState {
  std::vector<StateSnapshot> snapshots;
  std::vector<std::string> operator_ids;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StateFile, name, local_name, size, checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyGroupRange, first, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StateSnapshot, groups, files, counters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RestoredState, snapshots, operator_ids)

/// A state folder holds state files of one job. It is thread-safe, and its storage must outlive it.
/// An error about a file that is missing or damaged names it.
class StateFolder {
 public:
  StateFolder(Storage& storage, std::string uri) : storage_(&storage), uri_(std::move(uri)) {}

  const std::string& uri() const { return uri_; }

  /// Copies the first `size` bytes of a local file here. The name is durable after Sync.
  Result<StateFile> Upload(const std::filesystem::path& path, int64_t size, std::string name,
                           const ScratchDirectory& scratch) const;
  Status Download(const StateFile& file, const std::filesystem::path& directory,
                  const ScratchDirectory& scratch) const;
  /// Copies a file of another job's folder here, under a new name.
  Status CopyFrom(const StateFolder& other, const StateFile& file, const std::string& name) const;
  Status Sync() const { return storage_->SyncDirectory(uri_); }

  /// Checks that all files are there at their size and, with `reads`, that they are whole.
  Status Verify(const std::vector<StateSnapshot>& snapshots, bool reads) const;
  Result<std::vector<std::string>> List() const;
  Status Delete(const std::string& name) const;

 private:
  Status ReadWhole(const StateFile& file,
                   const std::function<Status(std::string_view)>& take) const;
  Status Damaged(const StateFile& file, std::string_view how) const;

  Storage* storage_;
  std::string uri_;
};

}  // namespace inlet
