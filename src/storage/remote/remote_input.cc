#include "storage/remote/remote_input.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/io/memory.h>

#include <algorithm>

namespace inlet {
namespace {

constexpr int64_t kSmallFileSize = 64 << 10;
constexpr int64_t kMaxRequestSize = 8 << 20;

Status Changed(const std::string& uri) {
  return Status::IOError(fmt::format("'{}' changed while it was being read", uri));
}

class RemoteInput : public arrow::io::RandomAccessFile {
 public:
  using RandomAccessFile::ReadAt;

  RemoteInput(FileInfo file, RangeReader read) : file_(std::move(file)), read_(std::move(read)) {}

  Result<int64_t> GetSize() override { return file_.size; }
  Result<int64_t> Tell() const override { return position_; }
  bool closed() const override { return closed_; }

  Status Close() override {
    closed_ = true;
    return Status::OK();
  }

  Status Seek(int64_t position) override {
    position_ = position;
    return Available(position, 0, /*allow_short=*/true).status();
  }

  Result<int64_t> Read(int64_t size, void* data) override {
    ARROW_ASSIGN_OR_RAISE(size, ReadAt(position_, size, /*allow_short=*/true, data));
    position_ += size;
    return size;
  }

  Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, ReadAt(position_, size, /*allow_short=*/true));
    position_ += buffer->size();
    return buffer;
  }

  Result<int64_t> ReadAt(int64_t position, int64_t size, bool allow_short, void* data) override {
    ARROW_ASSIGN_OR_RAISE(size, Available(position, size, allow_short));
    for (int64_t done = 0; done < size; done += kMaxRequestSize) {
      const int64_t wanted = std::min(size - done, kMaxRequestSize);
      ARROW_ASSIGN_OR_RAISE(const std::string bytes, read_(position + done, wanted));
      if (std::ssize(bytes) != wanted) return Changed(file_.uri);
      std::ranges::copy(bytes, static_cast<char*>(data) + done);
    }
    return size;
  }

  Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size,
                                                bool allow_short) override {
    ARROW_ASSIGN_OR_RAISE(size, Available(position, size, allow_short));
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(size));
    ARROW_RETURN_NOT_OK(ReadAt(position, size, allow_short, buffer->mutable_data()));
    return buffer;
  }

 private:
  Result<int64_t> Available(int64_t position, int64_t size, bool allow_short) const {
    if (position < 0 || size < 0 || (!allow_short && size > file_.size - position))
      return Error("a read outside of '{}'", file_.uri);
    return std::clamp<int64_t>(file_.size - position, 0, size);
  }

  const FileInfo file_;
  const RangeReader read_;
  int64_t position_ = 0;
  bool closed_ = false;
};

}  // namespace

Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenRemoteInput(Storage& storage,
                                                                     const std::string& uri,
                                                                     RangeReader read) {
  ARROW_ASSIGN_OR_RAISE(std::string head, read(0, kSmallFileSize + 1));
  if (std::ssize(head) <= kSmallFileSize) {
    return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(head)));
  }
  ARROW_ASSIGN_OR_RAISE(std::optional<FileInfo> file, storage.Stat(uri));
  if (!file) return Changed(uri);
  return std::make_shared<RemoteInput>(std::move(*file), std::move(read));
}

}  // namespace inlet
