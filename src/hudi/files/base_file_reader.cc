#include <arrow/api.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <map>
#include <ranges>

#include "formats/library_errors.h"
#include "formats/parquet/conform.h"
#include "formats/parquet/parquet_reader.h"
#include "hudi/files/base_file.h"
#include "hudi/files/base_file_layout.h"
#include "hudi/files/schema.h"

namespace inlet::hudi {
namespace {

Status WhileReading(const Status& status, const std::string& uri) {
  return status.ok() ? status : WithContext(status, fmt::format("reading {}", uri));
}

/// The unit of each such column, by its place among those that are read.
using UnmarkedTimes = std::map<int, arrow::TimeUnit::type>;

class ParquetRows final : public arrow::RecordBatchReader {
 public:
  ParquetRows(std::unique_ptr<FileReader> reader, std::string uri, const Fields& columns,
              UnmarkedTimes unmarked)
      : reader_(std::move(reader)),
        uri_(std::move(uri)),
        columns_(columns),
        schema_(ToArrow(columns)),
        unmarked_(std::move(unmarked)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Status ReadNext(BatchPtr* rows) override { return WhileReading(NextRows().Value(rows), uri_); }

 private:
  Result<BatchPtr> NextRows() {
    BatchPtr rows;
    do {
      ARROW_ASSIGN_OR_RAISE(DecodedBatch batch, reader_->Next());
      rows = std::move(batch.rows);
    } while (rows != nullptr && rows->num_rows() == 0);
    if (rows == nullptr || unmarked_.empty()) return rows;
    arrow::ArrayVector arrays = rows->columns();
    for (const auto& [index, unit] : unmarked_) {
      const Field& column = columns_[index];
      ARROW_ASSIGN_OR_RAISE(const ArrayPtr times, arrays[index]->View(arrow::timestamp(unit)));
      ARROW_ASSIGN_OR_RAISE(arrays[index],
                            Conform({.values = times}, column.type, column.name, {}));
    }
    return arrow::RecordBatch::Make(schema_, rows->num_rows(), std::move(arrays));
  }

  std::unique_ptr<FileReader> reader_;
  std::string uri_;
  Fields columns_;
  std::shared_ptr<arrow::Schema> schema_;
  UnmarkedTimes unmarked_;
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

/// The Parquet library in Hudi's bundles writes a TIMESTAMP_LTZ as a plain number. Only the Avro
/// schema in the footer has its unit.
Result<UnmarkedTimes> FindUnmarkedTimes(const std::shared_ptr<arrow::io::RandomAccessFile>& file,
                                        const Fields& columns) {
  UnmarkedTimes unmarked;
  const auto is_instant = [](const Field& column) {
    return column.type.id == TypeId::kTimestampLtz;
  };
  if (std::ranges::none_of(columns, is_instant)) return unmarked;
  const std::shared_ptr<parquet::FileMetaData> footer = parquet::ReadMetaData(file);
  const std::optional<std::string> avro_json = Summarize(*footer).avro_json;
  if (!avro_json) return unmarked;
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema, TableSchema::Parse(*avro_json));
  std::vector<std::string> names;
  for (const Field& column : columns) names.push_back(column.name);
  for (const Field& stored : schema.fields() | std::views::filter(is_instant)) {
    const std::optional<int> index = FindStoredName(names, stored.name);
    const int leaf = footer->schema()->ColumnIndex(stored.name);
    if (!index || leaf < 0 || !is_instant(columns[*index])) continue;
    const parquet::ColumnDescriptor& column = *footer->schema()->Column(leaf);
    if (column.physical_type() != parquet::Type::INT64 || column.logical_type()->is_timestamp()) {
      continue;
    }
    unmarked[*index] = stored.type.precision == 3   ? arrow::TimeUnit::MILLI
                       : stored.type.precision == 6 ? arrow::TimeUnit::MICRO
                                                    : arrow::TimeUnit::NANO;
  }
  return unmarked;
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
  auto unmarked = TranslateLibraryErrors<parquet::ParquetStatusException>(
      [&] { return FindUnmarkedTimes(file, columns); });
  ARROW_RETURN_NOT_OK(WhileReading(unmarked.status(), uri));
  Fields as_stored = columns;
  for (const auto& [index, unit] : *unmarked) {
    as_stored[index].type = Type{.id = TypeId::kBigInt, .nullable = columns[index].type.nullable};
  }
  auto reader = OpenParquetReader(std::move(file), range, as_stored, TimeZone());
  ARROW_RETURN_NOT_OK(WhileReading(reader.status(), uri));
  return std::make_unique<ParquetRows>(std::move(*reader), uri, columns, std::move(*unmarked));
}

Result<BaseFileFooter> ReadBaseFileFooter(Storage& storage, const std::string& uri) {
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Open(uri));
  auto footer = TranslateLibraryErrors<parquet::ParquetStatusException>(
      [&]() -> Result<BaseFileFooter> { return Summarize(*parquet::ReadMetaData(file)); });
  ARROW_RETURN_NOT_OK(WhileReading(footer.status(), uri));
  return footer;
}

}  // namespace inlet::hudi
