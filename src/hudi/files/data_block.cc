#include "hudi/files/data_block.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/big_endian.h"
#include "formats/avro/avro_reader.h"
#include "formats/rows/stored_values.h"
#include "hudi/files/avro_mapping.h"

namespace inlet::hudi {
namespace {

constexpr int64_t kWindowBytes = 1 << 20;

/// A block's content as a file of its own.
class ContentFile final : public arrow::io::RandomAccessFile {
 public:
  ContentFile(std::shared_ptr<RandomAccessFile> file, const LogBlock& block)
      : file_(std::move(file)), start_(block.content_offset), size_(block.content_size) {}

  using RandomAccessFile::ReadAt;
  Result<int64_t> ReadAt(int64_t position, int64_t size, void* out) override {
    ARROW_ASSIGN_OR_RAISE(size, Within(position, size));
    return file_->ReadAt(start_ + position, size, out);
  }
  Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(size, Within(position, size));
    return file_->ReadAt(start_ + position, size);
  }
  Result<int64_t> Read(int64_t size, void* out) override {
    ARROW_ASSIGN_OR_RAISE(size, ReadAt(position_, size, out));
    position_ += size;
    return size;
  }
  Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto bytes, ReadAt(position_, size));
    position_ += bytes->size();
    return bytes;
  }
  Status Seek(int64_t position) override {
    position_ = position;
    return Status::OK();
  }
  Result<int64_t> Tell() const override { return position_; }
  Result<int64_t> GetSize() override { return size_; }
  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }

 private:
  Result<int64_t> Within(int64_t position, int64_t size) const {
    if (position < 0 || position > size_ || size < 0) return Error("a read is outside the block");
    return std::min(size, size_ - position);
  }

  std::shared_ptr<RandomAccessFile> file_;
  int64_t start_;
  int64_t size_;
  int64_t position_ = 0;
};

// Names match in any case, as they do in a base file.
Type WithStoredNames(Type type, const AvroType& nullable_avro) {
  const AvroType& avro = WithoutNull(nullable_avro);
  if (!type.is_nested() || !avro.Matches(type) || type.id == TypeId::kMultiset) return type;
  if (type.id != TypeId::kRow) {
    Type& inner = type.fields.back().type;
    inner = WithStoredNames(std::move(inner), *avro.children[0]);
    return type;
  }
  for (Field& field : type.fields) {
    if (const std::optional<int> index = FindStoredName(avro.names, field.name)) {
      field = {avro.names[*index], WithStoredNames(std::move(field.type), *avro.children[*index])};
    }
  }
  return type;
}

// The Avro reader fills one column from each field, so a repeated name must be read only once.
Fields WithoutRepeats(const Fields& fields, std::vector<int>* places) {
  Fields distinct;
  for (const Field& field : fields) {
    const auto found = std::ranges::find(distinct, field.name, &Field::name);
    places->push_back(static_cast<int>(found - distinct.begin()));
    if (found == distinct.end()) distinct.push_back(field);
  }
  return distinct;
}

class AvroRows final : public arrow::RecordBatchReader {
 public:
  AvroRows(BlockRecords records, const std::shared_ptr<const AvroSchema>& writer,
           std::string location, const Fields& columns, int64_t batch_rows)
      : records_(std::move(records)),
        location_(std::move(location)),
        batch_rows_(batch_rows),
        schema_(ToArrow(columns)),
        rows_(Type::Row(WithoutRepeats(WithStoredNames(Type::Row(columns), writer->root()).fields,
                                       &places_)),
              ""),
        reader_(writer, &rows_) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Status ReadNext(BatchPtr* rows) override {
    const Status status = ReadBatch().Value(rows);
    return status.ok() ? status : WithContext(status, fmt::format("reading {}", location_));
  }

 private:
  Result<BatchPtr> ReadBatch() {
    std::string_view record;
    for (int64_t bytes = 0; rows_.length() < batch_rows_ && bytes < kFullBatchBytes;
         bytes += std::ssize(record)) {
      ARROW_ASSIGN_OR_RAISE(const bool has_record, records_.Next(&record));
      if (!has_record) break;
      ARROW_RETURN_NOT_OK(reader_.ReadWholeRecord(record));
    }
    if (rows_.length() == 0) return nullptr;
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr rows, rows_.Finish());
    arrow::ArrayVector columns;
    for (const auto& field : schema_->fields()) {
      const ArrayPtr& stored =
          static_cast<arrow::StructArray&>(*rows).field(places_[columns.size()]);
      ArrayPtr& column = columns.emplace_back(stored);
      if (!stored->type()->Equals(field->type())) {
        ARROW_ASSIGN_OR_RAISE(column, stored->View(field->type()));
      }
    }
    return arrow::RecordBatch::Make(schema_, rows->length(), std::move(columns));
  }

  BlockRecords records_;
  std::string location_;
  int64_t batch_rows_;
  std::shared_ptr<arrow::Schema> schema_;
  /// Of each wanted column in `rows_`.
  std::vector<int> places_;
  ColumnBuffer rows_;
  AvroReader reader_;
};

}  // namespace

Result<std::shared_ptr<arrow::Buffer>> ReadExactly(arrow::io::RandomAccessFile& file,
                                                   int64_t offset, int64_t size) {
  ARROW_ASSIGN_OR_RAISE(auto bytes, file.ReadAt(offset, size));
  if (bytes->size() != size) return Error("the file has become shorter since it was opened");
  return bytes;
}

BlockRecords::BlockRecords(std::shared_ptr<arrow::io::RandomAccessFile> file, const LogBlock& block)
    : file_(std::move(file)),
      window_end_(block.content_offset),
      content_end_(block.content_offset + block.content_size) {}

Status BlockRecords::Need(int64_t size) {
  if (size >= 0 && size <= std::ssize(unread_)) return Status::OK();
  const int64_t start = window_end_ - std::ssize(unread_);
  if (size < 0 || size > content_end_ - start) return Error("a record runs past the block's end");
  size = std::min(std::max(size, kWindowBytes), content_end_ - start);
  ARROW_ASSIGN_OR_RAISE(window_, ReadExactly(*file_, start, size));
  unread_ = std::string_view(*window_);
  window_end_ = start + size;
  return Status::OK();
}

Result<bool> BlockRecords::Next(std::string_view* record) {
  if (!records_left_) {
    ARROW_RETURN_NOT_OK(Need(2 * sizeof(int32_t)));
    unread_.remove_prefix(sizeof kAvroContentVersion);
    records_left_ = TakeBigEndian<int32_t>(&unread_);
  }
  if (*records_left_ <= 0) {
    if (*records_left_ == 0 && unread_.empty() && window_end_ == content_end_) return false;
    return Error("the block's count of records does not match its size");
  }
  --*records_left_;
  ARROW_RETURN_NOT_OK(Need(sizeof(int32_t)));
  const int32_t size = *TakeBigEndian<int32_t>(&unread_);
  ARROW_RETURN_NOT_OK(Need(size));
  *record = unread_.substr(0, size);
  unread_.remove_prefix(size);
  return true;
}

Result<RowStream> ReadDataBlock(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                const LogBlock& block, const std::string& location,
                                const Fields& columns, int64_t batch_rows) {
  if (block.type == BlockType::kParquetData) {
    return ReadBaseFile(std::make_shared<ContentFile>(std::move(file), block), location, columns,
                        batch_rows);
  }
  const auto writer = AvroSchema::Parse({std::string(block.Get(HeaderKey::kSchema))});
  ARROW_RETURN_NOT_OK(WithContext(writer.status(), fmt::format("reading {}", location)));
  return std::make_unique<AvroRows>(BlockRecords(std::move(file), block), *writer, location,
                                    columns, batch_rows);
}

}  // namespace inlet::hudi
