#include <arrow/api.h>
#include <arrow/io/interfaces.h>

#include <algorithm>

#include "base/big_endian.h"
#include "hudi/files/log_file.h"
#include "hudi/files/meta_columns.h"
#include "hudi/files/record_encoder.h"

namespace inlet::hudi {
namespace {

/// Readers hold a block in memory, and Java counts its bytes in an int.
constexpr int64_t kMaxBlockBytes = 1 << 30;
constexpr int64_t kMaxDeletesPerBlock = 100'000;

class AvroLogWriter final : public LogFileWriter {
 public:
  AvroLogWriter(std::shared_ptr<arrow::io::OutputStream> file, std::string uri,
                const TableSchema& schema, RecordEncoder encoder, LogFileOptions options)
      : file_(std::move(file)),
        uri_(std::move(uri)),
        encoder_(std::move(encoder)),
        options_(std::move(options)),
        columns_(schema, options_.partition_path, options_.file_id, FileColumns::Form::kPlain),
        header_{{HeaderKey::kInstantTime, options_.instant},
                {HeaderKey::kSchema, schema.stored_avro_json()}} {}

  Status Write(const arrow::RecordBatch& rows) override { return Named(WriteRows(rows)); }

  Status Delete(const arrow::Array& keys) override { return Named(WriteDeletes(keys)); }

  Status Close() override {
    ARROW_RETURN_NOT_OK(Named(EndDataBlock()));
    return Named(file_->Close());
  }

  int64_t file_bytes() const override { return written_bytes_ + content_.length(); }

 private:
  Status Named(const Status& status) const {
    return status.ok() ? status : WithContext(status, fmt::format("writing {}", uri_));
  }

  Status WriteRows(const arrow::RecordBatch& rows) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr stored, columns_.Complete(rows));
    const int64_t block_bytes = std::min(options_.block_bytes, kMaxBlockBytes);
    for (int64_t row = 0; row < rows.num_rows();) {
      if (content_.length() == 0) ARROW_RETURN_NOT_OK(content_.Advance(2 * sizeof(int32_t)));
      ARROW_ASSIGN_OR_RAISE(const int64_t count,
                            encoder_.Append(*stored, row, block_bytes, &content_));
      row += count;
      records_ += static_cast<int32_t>(count);
      if (content_.length() >= block_bytes) ARROW_RETURN_NOT_OK(EndDataBlock());
    }
    return Status::OK();
  }

  Status WriteDeletes(const arrow::Array& keys) {
    if (keys.length() == 0) return Status::OK();
    if (keys.type_id() != arrow::Type::STRING || keys.null_count() > 0) {
      return Error("a delete has no record key");
    }
    ARROW_RETURN_NOT_OK(EndDataBlock());
    for (int64_t first = 0; first < keys.length(); first += kMaxDeletesPerBlock) {
      const arrow::StringArray some(keys.data()->Slice(first, kMaxDeletesPerBlock));
      ARROW_RETURN_NOT_OK(
          WriteBlock(BlockType::kDelete,
                     EncodeDeletes(some, options_.partition_path, options_.delete_encoding)));
    }
    return Status::OK();
  }

  Status EndDataBlock() {
    if (records_ == 0) return Status::OK();
    char* content = content_.mutable_data_as<char>();
    StoreBigEndian(kAvroContentVersion, content);
    StoreBigEndian(std::exchange(records_, 0), content + sizeof(int32_t));
    ARROW_RETURN_NOT_OK(WriteBlock(BlockType::kAvroData, {content, content + content_.length()}));
    content_.Rewind(0);
    return Status::OK();
  }

  Status WriteBlock(BlockType type, std::string_view content) {
    const BlockFrame frame = FrameBlock(type, header_, std::ssize(content));
    for (const std::string_view part : {{frame.head}, content, {frame.tail}}) {
      ARROW_RETURN_NOT_OK(file_->Write(part));
      written_bytes_ += std::ssize(part);
    }
    return Status::OK();
  }

  std::shared_ptr<arrow::io::OutputStream> file_;
  std::string uri_;
  RecordEncoder encoder_;
  LogFileOptions options_;
  FileColumns columns_;
  BlockHeader header_;
  /// Of the open data block. It starts with room for the version and the count.
  arrow::BufferBuilder content_;
  int32_t records_ = 0;
  int64_t written_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<LogFileWriter>> LogFileWriter::Create(Storage& storage,
                                                             const std::string& uri,
                                                             const TableSchema& schema,
                                                             LogFileOptions options) {
  ARROW_ASSIGN_OR_RAISE(auto encoder, RecordEncoder::Make(schema));
  ARROW_ASSIGN_OR_RAISE(auto file, storage.Create(uri));
  return std::make_unique<AvroLogWriter>(std::move(file), uri, schema, std::move(encoder),
                                         std::move(options));
}

}  // namespace inlet::hudi
