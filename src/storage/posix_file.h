#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"

namespace inlet {

/// Returns "cannot <action> '<path>': <what errno says>". The error is never transient: a full disk
/// needs a person.
Status SystemError(std::string_view action, std::string_view path);

/// A PosixFile is an open file descriptor, whose errors name the file.
class PosixFile {
 public:
  static Result<PosixFile> Open(const std::string& path, int flags, int mode = 0666);

  PosixFile(PosixFile&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  PosixFile& operator=(PosixFile&&) = delete;
  ~PosixFile();

  Status WriteAt(int64_t offset, std::string_view bytes) const;
  /// Fails if the file ends first.
  Status ReadAt(int64_t offset, char* data, size_t size) const;
  Status Sync() const;
  /// A network file system may report a failed write only here.
  Status Close();

 private:
  PosixFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_;
  std::string path_;
};

}  // namespace inlet
