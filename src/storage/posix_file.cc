#include "storage/posix_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace inlet {

Status SystemError(std::string_view action, std::string_view path) {
  const int code = errno;
  const std::string reason = code == ENOSPC || code == EDQUOT
                                 ? "the disk is full; free some space and run again"
                                 : std::generic_category().message(code);
  return Status::IOError(fmt::format("cannot {} '{}': {}", action, path, reason));
}

Result<PosixFile> PosixFile::Open(const std::string& path, int flags, int mode) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) return SystemError((flags & O_CREAT) != 0 ? "create" : "open", path);
  return PosixFile(descriptor, path);
}

PosixFile::~PosixFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

Status PosixFile::WriteAt(int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(descriptor_, bytes.data(), bytes.size(), offset));
    if (count < 0) return SystemError("write", path_);
    bytes.remove_prefix(count);
    offset += count;
  }
  return Status::OK();
}

Status PosixFile::ReadAt(int64_t offset, char* data, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_, data + done, size - done, offset + done));
    if (count == 0) errno = ENODATA;
    if (count <= 0) return SystemError("read", path_);
    done += count;
  }
  return Status::OK();
}

Status PosixFile::Sync() const {
  // EINVAL comes from a file system that has nothing to sync.
  if (fsync(descriptor_) == 0 || errno == EINVAL) return Status::OK();
  return SystemError("sync", path_);
}

Status PosixFile::Close() {
  return close(std::exchange(descriptor_, -1)) == 0 ? Status::OK() : SystemError("write", path_);
}

}  // namespace inlet
