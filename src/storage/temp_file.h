#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/posix_file.h"

namespace inlet {

/// A TempFile keeps bytes on the local disk, under TMPDIR. The file is created on first use and has
/// no name, so it ends with this object or with the process.
/// Allocate, Append and Clear are not thread-safe. Any thread may read or write allocated bytes.
class TempFile {
 public:
  /// `contents` is a literal that completes "keeping ... in a temporary file" in errors.
  explicit TempFile(std::string_view contents) : contents_(contents) {}

  /// These extend the file, and return the offset of the new bytes.
  Result<int64_t> Allocate(int64_t size);
  Result<int64_t> Append(std::string_view bytes);

  Status WriteAt(int64_t offset, std::string_view bytes) const;
  Status ReadAt(int64_t offset, void* data, size_t size) const;

  /// Empties the file and frees its disk space.
  void Clear();

  int64_t size() const { return size_; }

 private:
  Status Explain(const Status& status) const;

  std::string_view contents_;
  std::optional<PosixFile> file_;
  int64_t size_ = 0;
};

}  // namespace inlet
