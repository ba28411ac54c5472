#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/posix_file.h"

namespace inlet::hudi {

/// Bytes on the local disk, under TMPDIR. The file is made by the first write and has no name, so
/// it ends with this object or with the process. Any threads may read while none writes.
class SpillFile {
 public:
  /// Gives the offset.
  Result<int64_t> Append(std::string_view bytes);
  /// Within what was appended.
  Status Write(int64_t offset, std::string_view bytes);
  Status Read(int64_t offset, void* data, size_t size) const;
  /// Gives the space back.
  void Clear();

  int64_t size() const { return size_; }

 private:
  std::optional<PosixFile> file_;
  int64_t size_ = 0;
};

}  // namespace inlet::hudi
