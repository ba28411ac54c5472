#include "storage/remote/spooled_output.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "storage/buffered_output.h"
#include "storage/posix_file.h"
#include "storage/site_file.h"
#include "storage/uri.h"

namespace inlet {
namespace {

constexpr int64_t kBlockSize = 256 << 10;

// A file without a name, lent out in blocks. It goes when its last user does.
class Spool {
 public:
  explicit Spool(PosixFile file) : file_(std::move(file)) {}

  static Result<std::shared_ptr<Spool>> Share() {
    static std::mutex mutex;
    static std::weak_ptr<Spool> current;
    const std::lock_guard lock(mutex);
    if (auto spool = current.lock()) return spool;
    const std::string directory = FindEnvironment("TMPDIR").value_or("/tmp");
    const std::string path = TemporarySibling(JoinUri(directory, "spool"));
    ARROW_ASSIGN_OR_RAISE(PosixFile file, PosixFile::Open(path, O_RDWR | O_CREAT | O_EXCL, 0600));
    unlink(path.c_str());
    auto spool = std::make_shared<Spool>(std::move(file));
    current = spool;
    return spool;
  }

  const PosixFile& file() const { return file_; }

  /// The offset of a block that nobody else has.
  int64_t Take() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) return block_count_++ * kBlockSize;
    const int64_t block = free_.back();
    free_.pop_back();
    return block;
  }

  void GiveBack(const std::vector<int64_t>& blocks) {
    const std::lock_guard lock(mutex_);
    free_.insert(free_.end(), blocks.begin(), blocks.end());
  }

 private:
  const PosixFile file_;
  std::mutex mutex_;
  int64_t block_count_ = 0;
  std::vector<int64_t> free_;
};

class SpooledOutput : public BufferedOutput {
 public:
  explicit SpooledOutput(Uploader upload) : upload_(std::move(upload)) {}
  ~SpooledOutput() override { Release(); }

 private:
  Status Append(std::string_view bytes) override {
    return WithContext(Store(bytes), "keeping a file in TMPDIR until it is uploaded");
  }

  Status Finish(std::string_view bytes) override {
    if (size_ == 0) return upload_(Payload::Of(bytes));
    ARROW_RETURN_NOT_OK(Append(bytes));
    const Status status = upload_({size_, std::bind_front(&SpooledOutput::Load, this)});
    Release();
    return status;
  }

  Status Store(std::string_view bytes) {
    if (!spool_) {
      ARROW_ASSIGN_OR_RAISE(spool_, Spool::Share());
    }
    while (!bytes.empty()) {
      const int64_t used = size_ % kBlockSize;
      if (used == 0) blocks_.push_back(spool_->Take());
      const std::string_view piece = bytes.substr(0, kBlockSize - used);
      ARROW_RETURN_NOT_OK(spool_->file().WriteAt(blocks_.back() + used, piece));
      size_ += std::ssize(piece);
      bytes.remove_prefix(piece.size());
    }
    return Status::OK();
  }

  Status Load(int64_t offset, char* data, size_t size) const {
    while (size > 0) {
      const int64_t skipped = offset % kBlockSize;
      const size_t count = std::min<size_t>(size, kBlockSize - skipped);
      ARROW_RETURN_NOT_OK(
          spool_->file().ReadAt(blocks_[offset / kBlockSize] + skipped, data, count));
      offset += static_cast<int64_t>(count);
      data += count;
      size -= count;
    }
    return Status::OK();
  }

  void Release() {
    if (spool_) spool_->GiveBack(blocks_);
    spool_.reset();
  }

  const Uploader upload_;
  std::shared_ptr<Spool> spool_;
  std::vector<int64_t> blocks_;
  int64_t size_ = 0;
};

}  // namespace

std::shared_ptr<arrow::io::OutputStream> MakeSpooledOutput(Uploader upload) {
  return std::make_shared<SpooledOutput>(std::move(upload));
}

}  // namespace inlet
