#include "storage/temp_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/environment.h"
#include "storage/uri.h"

namespace inlet {

Result<int64_t> TempFile::Allocate(int64_t size) {
  if (!file_) {
    const std::string directory = FindEnvironment("TMPDIR").value_or("/tmp");
    const std::string path = TemporarySibling(JoinUri(directory, "inlet"));
    Result<PosixFile> file = PosixFile::Open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    ARROW_RETURN_NOT_OK(Explain(file.status()));
    unlink(path.c_str());
    file_.emplace(file.MoveValueUnsafe());
  }
  return std::exchange(size_, size_ + size);
}

Result<int64_t> TempFile::Append(std::string_view bytes) {
  ARROW_ASSIGN_OR_RAISE(const int64_t offset, Allocate(std::ssize(bytes)));
  ARROW_RETURN_NOT_OK(WriteAt(offset, bytes));
  return offset;
}

Status TempFile::WriteAt(int64_t offset, std::string_view bytes) const {
  if (!file_) return Explain(Status::UnknownError("nothing was allocated"));
  return Explain(file_->WriteAt(offset, bytes));
}

Status TempFile::ReadAt(int64_t offset, void* data, size_t size) const {
  if (!file_) return Explain(Status::UnknownError("nothing was allocated"));
  return Explain(file_->ReadAt(offset, static_cast<char*>(data), size));
}

void TempFile::Clear() {
  file_.reset();
  size_ = 0;
}

Status TempFile::Explain(const Status& status) const {
  if (status.ok()) return status;
  return WithContext(
      status, fmt::format("keeping {} in a temporary file (TMPDIR chooses where)", contents_));
}

}  // namespace inlet
