#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "base/status.h"

namespace inlet {

/// A scratch directory holds local files that nothing needs once their owner has ended, such as
/// spilled rows. It is made on first use, for its user alone, and deleted with this object. What a
/// killed process leaves is deleted when the next one is made. One thread uses it at a time.
class ScratchDirectory {
 public:
  /// An empty `parent` stands for `$TMPDIR`, or else `/tmp`.
  explicit ScratchDirectory(const std::filesystem::path& parent = {});
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  /// Returns an unused path in the directory, whose name starts with `purpose`.
  Result<std::filesystem::path> NewPath(std::string_view purpose);
  /// Turns a failure of a file in here into an error that names the disk and the setting for it.
  /// It is thread-safe.
  Status Explain(const Status& status) const;

 private:
  Status Create();

  const std::filesystem::path parent_;
  std::filesystem::path path_;
  /// This descriptor holds a lock on the directory, which tells others that it is in use.
  int lock_ = -1;
  int64_t path_count_ = 0;
};

}  // namespace inlet
