#include "formats/text/line_reader.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "formats/rows/record_origins.h"
#include "formats/rows/row_decoder.h"
#include "formats/text/compression.h"

namespace inlet {
namespace {

constexpr int64_t kChunkBytes = 1 << 20;
constexpr size_t kKeptBytesOfOversizedRecord = 1'024;
// Finding a line's number means reading all that precedes it, in each range of the file.
constexpr int64_t kMaxBytesToCountLinesIn = 256 << 20;
constexpr size_t kNotFound = std::string_view::npos;

class LineReader : public FileReader {
 public:
  LineReader(std::shared_ptr<arrow::io::RandomAccessFile> file, FileRange range,
             std::unique_ptr<MessageDecoder> decoder, LineRules rules)
      : file_(std::move(file)),
        range_(std::move(range)),
        decoder_(std::move(decoder)),
        rules_(std::move(rules)),
        codec_(CodecOfFile(range_.uri)),
        origins_(range_.keeps_records) {}

  Status Open() {
    // A range starts a byte early and drops its first line, which is the previous range's last.
    const bool aligned = range_.position > 0 || range_.begin == 0;
    const int64_t start = aligned ? range_.position : range_.begin - 1;
    ARROW_RETURN_NOT_OK(OpenStream(start));
    ARROW_RETURN_NOT_OK(Fill());
    // Spreadsheets on a Mac still end lines with CR alone.
    const std::string_view sample = unread_.substr(0, unread_.size() - 1);
    if (unread_.find('\n') == kNotFound && sample.find('\r') != kNotFound) line_end_ = '\r';
    if (!aligned) {
      ARROW_RETURN_NOT_OK(SkipLine());
    } else if (start == 0) {
      ARROW_RETURN_NOT_OK(SkipHeader());
    } else if (codec_ != nullptr) {
      while (position_ < start && !AtEnd()) ARROW_RETURN_NOT_OK(SkipLine());
    }
    if (codec_ == nullptr && start > 0) {
      uncounted_bytes_ = position_;
      lines_ = 0;
    }
    return Status::OK();
  }

  Result<DecodedBatch> Next() override {
    std::vector<RejectedRecord> rejected;
    origins_.Clear();
    int64_t records = 0;
    const int64_t start = position_;
    while (records < range_.batch_rows && position_ < range_.end && !AtEnd() &&
           position_ - start < kFullBatchBytes) {
      const size_t end = rules_.find_record_end ? rules_.find_record_end(unread_, line_end_)
                                                : unread_.find(line_end_);
      if (end != kNotFound || stream_ended_) {
        ARROW_RETURN_NOT_OK(DecodeRecord(unread_.substr(0, end), &rejected));
      } else if (std::ssize(unread_) <= kMaxRecordBytes) {
        ARROW_RETURN_NOT_OK(Fill());
        continue;
      } else {
        const std::string_view kept = unread_.substr(0, kKeptBytesOfOversizedRecord);
        ARROW_RETURN_NOT_OK(Reject(kept, RecordTooLarge(), &rejected));
        ARROW_RETURN_NOT_OK(SkipLine());
      }
      ++records;
    }
    if (records == 0) return DecodedBatch{};
    ARROW_ASSIGN_OR_RAISE(DecodedBatch batch, decoder_->Finish());
    batch.rejected = std::move(rejected);
    return batch;
  }

  Result<std::optional<RejectedRecord>> Trace(int64_t row) override {
    RejectedRecord record = origins_.Find(row);
    ARROW_RETURN_NOT_OK(SetOrigin(record));
    return record;
  }

  int64_t position() const override { return position_; }

  int64_t remaining_bytes() const override {
    if (AtEnd()) return 0;
    if (codec_ != nullptr) return file_bytes_ - file_stream_->Tell().ValueOr(0);
    return std::max<int64_t>(std::min(range_.end, file_bytes_) - position_, 0);
  }

 private:
  Status OpenStream(int64_t start) {
    ARROW_ASSIGN_OR_RAISE(file_bytes_, file_->GetSize());
    position_ = codec_ != nullptr ? 0 : std::min(start, file_bytes_);
    ARROW_ASSIGN_OR_RAISE(file_stream_, arrow::io::RandomAccessFile::GetStream(
                                            file_, position_, file_bytes_ - position_));
    stream_ = file_stream_;
    if (codec_ == nullptr) return Status::OK();
    range_.end = FileRange().end;
    return Decompress(*codec_, file_stream_).Value(&stream_);
  }

  bool AtEnd() const { return stream_ended_ && unread_.empty(); }

  void Consume(size_t count) {
    unread_.remove_prefix(count);
    position_ += static_cast<int64_t>(count);
  }

  // Reads at least as much again as is unread, so that a long record is scanned few times.
  Status Fill() {
    int64_t size = std::ssize(unread_);
    if (size > 0) std::memmove(buffer_->mutable_data(), unread_.data(), size);
    const int64_t capacity = std::clamp(2 * size, kChunkBytes, kMaxRecordBytes + kChunkBytes);
    ARROW_RETURN_NOT_OK(buffer_->Resize(capacity));
    while (size < capacity && !stream_ended_) {
      ARROW_ASSIGN_OR_RAISE(const int64_t count,
                            stream_->Read(capacity - size, buffer_->mutable_data() + size));
      size += count;
      stream_ended_ = count == 0;
    }
    unread_ = std::string_view(*buffer_).substr(0, size);
    return Status::OK();
  }

  Status SkipLine() {
    while (!AtEnd()) {
      const size_t end = unread_.find(line_end_);
      Consume(end == kNotFound ? unread_.size() : end + 1);
      if (end != kNotFound) break;
      ARROW_RETURN_NOT_OK(Fill());
    }
    ++lines_;
    return Status::OK();
  }

  Status SkipHeader() {
    if (unread_.starts_with("\xFF\xFE") || unread_.starts_with("\xFE\xFF")) {
      return Error("the file is in UTF-16; save it as UTF-8");
    }
    if (constexpr std::string_view kMark = "\xEF\xBB\xBF"; unread_.starts_with(kMark)) {
      Consume(kMark.size());
      range_.end = std::max(range_.end, position_ + 1);  // The first line still starts at 0.
    }
    while (lines_ < rules_.header_lines && !AtEnd()) ARROW_RETURN_NOT_OK(SkipLine());
    return Status::OK();
  }

  Status DecodeRecord(std::string_view record, std::vector<RejectedRecord>* rejected) {
    const size_t consumed = std::min(record.size() + 1, unread_.size());
    if (record.ends_with('\r')) record.remove_suffix(1);
    if (const Result<int> rows = decoder_->Append(record); !rows.ok()) [[unlikely]] {
      ARROW_RETURN_NOT_OK(Reject(record, rows.status(), rejected));
    } else {
      origins_.Add(lines_ + 1, record, *rows);
    }
    lines_ += 1 + (rules_.find_record_end ? std::ranges::count(record, line_end_) : 0);
    Consume(consumed);
    return Status::OK();
  }

  Status Reject(std::string_view record, const Status& error,
                std::vector<RejectedRecord>* rejected) {
    rejected->push_back(
        {.bytes = std::string(record), .error = error.message(), .offset = lines_ + 1});
    return SetOrigin(rejected->back());
  }

  // Names the file, and makes the record's line number count from its start if that is cheap.
  Status SetOrigin(RejectedRecord& record) {
    if (uncounted_bytes_ <= kMaxBytesToCountLinesIn) ARROW_RETURN_NOT_OK(CountEarlierLines());
    record.offset += earlier_lines_;
    record.origin = uncounted_bytes_ == 0
                        ? range_.uri
                        : fmt::format("{} after byte {}", range_.uri, uncounted_bytes_);
    return Status::OK();
  }

  Status CountEarlierLines() {
    while (uncounted_bytes_ > 0) {
      const int64_t size = std::min(uncounted_bytes_, kChunkBytes);
      ARROW_ASSIGN_OR_RAISE(const auto chunk, file_->ReadAt(uncounted_bytes_ - size, size));
      earlier_lines_ += std::ranges::count(std::string_view(*chunk), line_end_);
      uncounted_bytes_ -= size;
    }
    return Status::OK();
  }

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  FileRange range_;
  std::unique_ptr<MessageDecoder> decoder_;
  LineRules rules_;
  const TextCodec* codec_;
  RecordOrigins origins_;
  int64_t file_bytes_ = 0;
  std::shared_ptr<arrow::io::InputStream> file_stream_;
  /// The plain text.
  std::shared_ptr<arrow::io::InputStream> stream_;
  bool stream_ended_ = false;
  std::unique_ptr<arrow::ResizableBuffer> buffer_ = arrow::AllocateResizableBuffer(0).ValueOrDie();
  std::string_view unread_;
  char line_end_ = '\n';
  /// Of `unread_`.
  int64_t position_ = 0;
  /// Lines from where this reader began to `unread_`.
  int64_t lines_ = 0;
  /// Lines before that, except those in the file's first `uncounted_bytes_`.
  int64_t earlier_lines_ = 0;
  int64_t uncounted_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<FileReader>> OpenLineReader(
    std::shared_ptr<arrow::io::RandomAccessFile> file, const FileRange& range,
    std::unique_ptr<MessageDecoder> decoder, LineRules rules) {
  auto reader =
      std::make_unique<LineReader>(std::move(file), range, std::move(decoder), std::move(rules));
  ARROW_RETURN_NOT_OK(reader->Open());
  return reader;
}

}  // namespace inlet
