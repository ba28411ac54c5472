#include <arrow/api.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include "formats/exceptions.h"
#include "formats/parquet/parquet_reader.h"
#include "hudi/files/base_file.h"
#include "hudi/files/base_file_layout.h"

namespace inlet::hudi {
namespace {

Status WhileReading(const Status& status, const std::string& uri) {
  return status.ok() ? status : WithContext(status, fmt::format("reading {}", uri));
}

class ParquetRows final : public arrow::RecordBatchReader {
 public:
  ParquetRows(std::unique_ptr<FileReader> reader, std::string uri, const Fields& columns)
      : reader_(std::move(reader)), uri_(std::move(uri)), schema_(ToArrow(columns)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Status ReadNext(BatchPtr* rows) override {
    do {
      Result<DecodedBatch> batch = reader_->Next();
      ARROW_RETURN_NOT_OK(WhileReading(batch.status(), uri_));
      *rows = std::move(batch->rows);
    } while (*rows != nullptr && (*rows)->num_rows() == 0);
    return Status::OK();
  }

 private:
  std::unique_ptr<FileReader> reader_;
  std::string uri_;
  std::shared_ptr<arrow::Schema> schema_;
};

BaseFileFooter Summarize(const parquet::FileMetaData& footer) {
  const auto value = [&](const char* key) {
    const auto& keys = footer.key_value_metadata();
    return keys != nullptr && keys->Contains(key) ? std::optional(*keys->Get(key)) : std::nullopt;
  };
  return {.rows = footer.num_rows(),
          .has_operation = footer.schema()->ColumnIndex(std::string(kOperationColumn)) >= 0,
          .avro_json = value(kAvroSchemaKey),
          .min_key = value(kMinRecordKey),
          .max_key = value(kMaxRecordKey)};
}

}  // namespace

Result<RowStream> ReadBaseFile(Storage& storage, const std::string& uri, const Fields& columns,
                               int64_t batch_rows, int64_t skip_rows) {
  ARROW_ASSIGN_OR_RAISE(auto file, storage.Open(uri));
  return ReadBaseFile(std::move(file), uri, columns, batch_rows, skip_rows);
}

Result<RowStream> ReadBaseFile(std::shared_ptr<arrow::io::RandomAccessFile> file,
                               const std::string& uri, const Fields& columns, int64_t batch_rows,
                               int64_t skip_rows) {
  // Hive's empty files hold no rows, but a base file that is empty has lost them.
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
  if (size == 0) return WhileReading(Error("it has no bytes, so it is not a Parquet file"), uri);
  const FileRange range{.uri = uri, .position = skip_rows, .batch_rows = batch_rows};
  auto reader = OpenParquetReader(std::move(file), range, columns, TimeZone());
  ARROW_RETURN_NOT_OK(WhileReading(reader.status(), uri));
  return std::make_unique<ParquetRows>(std::move(*reader), uri, columns);
}

Result<BaseFileFooter> ReadBaseFileFooter(Storage& storage, const std::string& uri) {
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Open(uri));
  auto footer = CatchExceptions<parquet::ParquetStatusException>(
      [&]() -> Result<BaseFileFooter> { return Summarize(*parquet::ReadMetaData(file)); });
  ARROW_RETURN_NOT_OK(WhileReading(footer.status(), uri));
  return footer;
}

}  // namespace inlet::hudi
