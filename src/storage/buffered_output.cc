#include "storage/buffered_output.h"

#include <utility>

namespace inlet {
namespace {

// Thousands of files may be open at once.
constexpr size_t kBufferSize = 16 << 10;

}  // namespace

Status BufferedOutput::Write(const void* data, int64_t size) {
  ARROW_RETURN_NOT_OK(status_);
  if (closed_) return Status::Invalid("write to a closed file");
  const std::string_view bytes(static_cast<const char*>(data), size);
  position_ += size;
  if (!buffer_.empty() && buffer_.size() + bytes.size() > kBufferSize) {
    ARROW_RETURN_NOT_OK(status_ = Append(buffer_));
    buffer_.clear();
  }
  if (bytes.size() >= kBufferSize) return status_ = Append(bytes);
  buffer_.append(bytes);
  return Status::OK();
}

Status BufferedOutput::Close() {
  if (!std::exchange(closed_, true) && status_.ok()) status_ = Finish(buffer_);
  return status_;
}

Status BufferedOutput::Abort() {
  closed_ = true;
  return Status::OK();
}

}  // namespace inlet
