#include "hudi/write/index/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "storage/site_file.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

Status WhileSpilling(const Status& status) {
  return WithContext(status,
                     "keeping Hudi keys and rows beyond 'inlet.memory.limit' in a temporary file "
                     "(TMPDIR chooses where)");
}

}  // namespace

Result<int64_t> SpillFile::Append(std::string_view bytes) {
  if (!file_) {
    const std::string directory = FindEnvironment("TMPDIR").value_or("/tmp");
    const std::string path = TemporarySibling(JoinUri(directory, "hudi"));
    Result<PosixFile> file = PosixFile::Open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    ARROW_RETURN_NOT_OK(WhileSpilling(file.status()));
    unlink(path.c_str());
    file_.emplace(file.MoveValueUnsafe());
  }
  ARROW_RETURN_NOT_OK(Write(size_, bytes));
  return std::exchange(size_, size_ + std::ssize(bytes));
}

Status SpillFile::Write(int64_t offset, std::string_view bytes) {
  if (!file_) return Status::UnknownError("nothing was spilled");
  return WhileSpilling(file_->WriteAt(offset, bytes));
}

Status SpillFile::Read(int64_t offset, void* data, size_t size) const {
  if (!file_) return Status::UnknownError("nothing was spilled");
  return WhileSpilling(file_->ReadAt(offset, static_cast<char*>(data), size));
}

void SpillFile::Clear() {
  file_.reset();
  size_ = 0;
}

}  // namespace inlet::hudi
