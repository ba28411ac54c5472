#include "storage/remote/spooled_output.h"

#include <algorithm>

#include "base/mutex.h"
#include "storage/buffered_output.h"
#include "storage/temp_file.h"

namespace inlet {
namespace {

constexpr int64_t kBlockSize = 256 << 10;

// A Spool is a temporary file that is lent out in blocks. It goes when its last user does.
class Spool {
 public:
  static std::shared_ptr<Spool> Share() {
    static Mutex mutex;
    static std::weak_ptr<Spool> current GUARDED_BY(mutex);
    const MutexLock lock(mutex);
    std::shared_ptr<Spool> spool = current.lock();
    if (!spool) current = spool = std::make_shared<Spool>();
    return spool;
  }

  const TempFile& file() const { return file_; }

  /// Returns the offset of a block that nobody else has.
  Result<int64_t> Take() {
    const MutexLock lock(mutex_);
    if (free_.empty()) return file_.Allocate(kBlockSize);
    const int64_t block = free_.back();
    free_.pop_back();
    return block;
  }

  void GiveBack(const std::vector<int64_t>& blocks) {
    const MutexLock lock(mutex_);
    free_.insert(free_.end(), blocks.begin(), blocks.end());
  }

 private:
  Mutex mutex_;
  /// The file grows under the mutex. Its blocks are read and written without it.
  TempFile file_{"the bytes of an upload"};
  std::vector<int64_t> free_ GUARDED_BY(mutex_);
};

class SpooledOutput : public BufferedOutput {
 public:
  explicit SpooledOutput(Uploader upload) : upload_(std::move(upload)) {}
  ~SpooledOutput() override { Release(); }

 private:
  Status Finish(std::string_view bytes) override {
    if (size_ == 0) return upload_(Payload::Of(bytes));
    ARROW_RETURN_NOT_OK(Append(bytes));
    const Status status = upload_({size_, std::bind_front(&SpooledOutput::Load, this)});
    Release();
    return status;
  }

  Status Append(std::string_view bytes) override {
    if (!spool_) spool_ = Spool::Share();
    while (!bytes.empty()) {
      const int64_t used = size_ % kBlockSize;
      if (used == 0) {
        ARROW_ASSIGN_OR_RAISE(blocks_.emplace_back(), spool_->Take());
      }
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
