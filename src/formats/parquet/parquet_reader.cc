#include "formats/parquet/parquet_reader.h"

#include <arrow/api.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <deque>

#include "formats/library_errors.h"
#include "formats/parquet/conform.h"
#include "formats/parquet/footer_keys.h"
#include "formats/parquet/optional_keys.h"
#include "formats/rows/stored_values.h"

namespace inlet {
namespace {

constexpr int64_t kReadAheadBytes = 1 << 20;

StoredCalendar ReadCalendar(const parquet::FileMetaData& footer, const TimeZone& default_zone) {
  const auto value = [&](const char* key) {
    const auto& keys = footer.key_value_metadata();
    return keys != nullptr && keys->Contains(key) ? std::optional(*keys->Get(key)) : std::nullopt;
  };
  const std::optional<std::string> zone = value(footer_keys::kHiveZone);
  return {.zone = zone ? TimeZone::Find(*zone).ValueOr(default_zone) : default_zone,
          .is_hybrid = value(footer_keys::kSparkLegacyCalendar) ||
                       value(footer_keys::kSparkVersion).value_or("").starts_with("2.") ||
                       value(footer_keys::kHiveProleptic) == "false" ||
                       (footer.schema()->name() == "hive_schema" && !zone)};
}

bool HasNanoseconds(const Type& type) {
  return (type.is_timestamp() && type.precision > 6) ||
         std::ranges::any_of(type.fields, HasNanoseconds, &Field::type);
}

void CollectLeaves(const parquet::arrow::SchemaField& field, std::vector<int>* leaves) {
  if (field.is_leaf()) leaves->push_back(field.column_index);
  for (const auto& child : field.children) CollectLeaves(child, leaves);
}

/// Some of a file's columns, with INT96 in one unit.
struct Scan {
  /// The column's position in the batches.
  int Add(int field) {
    if (!std::ranges::count(fields, field)) {
      fields.push_back(field);
      CollectLeaves(file->manifest().schema_fields[field], &leaves);
    }
    return static_cast<int>(std::ranges::find(fields, field) - fields.begin());
  }

  Status Start(int row_group, int64_t batch_rows) {
    if (file == nullptr) return Status::OK();
    file->set_batch_size(batch_rows);
    return file->GetRecordBatchReader({row_group}, leaves).Value(&batches);
  }

  Result<BatchPtr> Next() const { return batches != nullptr ? batches->Next() : BatchPtr(); }

  std::unique_ptr<parquet::arrow::FileReader> file;
  std::vector<int> fields;
  std::vector<int> leaves;
  std::unique_ptr<arrow::RecordBatchReader> batches;
};

class ParquetReader final : public FileReader {
 public:
  ParquetReader(std::shared_ptr<arrow::io::RandomAccessFile> file, const FileRange& range,
                const Fields& columns)
      : file_(std::move(file)), range_(range), columns_(columns), schema_(ToArrow(columns)) {}

  Status Open(const TimeZone& zone, const Fields& by_position) {
    // Hive leaves files of no bytes for tasks with no rows.
    ARROW_ASSIGN_OR_RAISE(const int64_t size, file_->GetSize());
    if (size == 0) return Status::OK();
    ARROW_RETURN_NOT_OK(OpenScan(arrow::TimeUnit::MICRO, &scan_));
    calendar_ = ReadCalendar(*footer_, zone);
    ChooseRowGroups();
    return MatchColumns(by_position);
  }

  Result<DecodedBatch> Next() override {
    return TranslateLibraryErrors<parquet::ParquetStatusException>([&]() -> Result<DecodedBatch> {
      while (!row_groups_.empty()) {
        ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, ReadBatch());
        if (rows == nullptr) continue;
        const int64_t returned_before = std::max<int64_t>(range_.position - rows_read_, 0);
        rows_read_ += rows->num_rows();
        if (returned_before == 0) return DecodedBatch{.rows = rows};
        if (rows_read_ > range_.position) return DecodedBatch{.rows = rows->Slice(returned_before)};
      }
      return DecodedBatch{};
    });
  }

  int64_t position() const override { return std::max(rows_read_, range_.position); }

  int64_t remaining_bytes() const override {
    return range_rows_ == 0 ? 0
                            : static_cast<int64_t>(Int128{range_bytes_} *
                                                   (range_rows_ - position()) / range_rows_);
  }

 private:
  /// Where a wanted column is in each scan.
  struct Source {
    std::optional<int> position;
    std::optional<int> nanos_position;
    bool is_int96 = false;
  };

  Status OpenScan(arrow::TimeUnit::type int96_unit, Scan* scan) {
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_buffer_size(kReadAheadBytes);
    parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_arrow_extensions_enabled(true);  // A UUID is known by its extension type.
    arrow_properties.set_coerce_int96_timestamp_unit(int96_unit);
    auto reader = parquet::ParquetFileReader::Open(file_, properties, footer_);
    if (footer_ == nullptr) ListMapsWithOptionalKeys(*reader->metadata());
    footer_ = reader->metadata();
    return parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(reader),
                                            arrow_properties)
        .Value(&scan->file);
  }

  void ChooseRowGroups() {
    for (int i = 0; i < footer_->num_row_groups(); ++i) {
      const auto group = footer_->RowGroup(i);
      const int64_t start = group->ColumnChunk(0)->data_page_offset();
      if (start < range_.begin || start >= range_.end) continue;
      range_rows_ += group->num_rows();
      for (int column = 0; column < group->num_columns(); ++column) {
        range_bytes_ += group->ColumnChunk(column)->total_compressed_size();
      }
      if (range_rows_ <= range_.position) {
        rows_read_ = range_rows_;
      } else {
        row_groups_.push_back(i);
      }
    }
  }

  Status MatchColumns(const Fields& by_position) {
    const auto& fields = scan_.file->manifest().schema_fields;
    std::vector<std::string> names;
    for (const auto& field : fields) names.push_back(field.field->name());
    if (!by_position.empty()) names = NamesByPosition(names.size(), by_position);
    for (const Field& column : columns_) {
      Source& source = sources_.emplace_back();
      const std::optional<int> field = FindStoredName(names, column.name);
      if (!field) continue;
      source.position = scan_.Add(*field);
      std::vector<int> leaves;
      CollectLeaves(fields[*field], &leaves);
      source.is_int96 = std::ranges::any_of(leaves, [&](int leaf) {
        return footer_->schema()->Column(leaf)->physical_type() == parquet::Type::INT96;
      });
      if (!source.is_int96 || !HasNanoseconds(column.type)) continue;
      if (!nanos_scan_.file) ARROW_RETURN_NOT_OK(OpenScan(arrow::TimeUnit::NANO, &nanos_scan_));
      source.nanos_position = nanos_scan_.Add(*field);
    }
    return Status::OK();
  }

  Status StartRowGroup(int index) {
    const auto group = footer_->RowGroup(index);
    int64_t bytes = 0;
    for (const int leaf : scan_.leaves)
      bytes += group->ColumnChunk(leaf)->total_uncompressed_size();
    const int64_t row_bytes = bytes / std::max<int64_t>(group->num_rows(), 1) + 1;
    const int64_t batch_rows =
        std::clamp<int64_t>(kFullBatchBytes / row_bytes, 1, range_.batch_rows);
    ARROW_RETURN_NOT_OK(scan_.Start(index, batch_rows));
    return nanos_scan_.Start(index, batch_rows);
  }

  // Null at the end of each row group.
  Result<BatchPtr> ReadBatch() {
    if (!scan_.batches) ARROW_RETURN_NOT_OK(StartRowGroup(row_groups_.front()));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr stored, scan_.Next());
    ARROW_ASSIGN_OR_RAISE(const BatchPtr nanos, nanos_scan_.Next());
    if (stored == nullptr) {
      scan_.batches.reset();
      row_groups_.pop_front();
      return nullptr;
    }
    if (nanos_scan_.file && (!nanos || nanos->num_rows() != stored->num_rows())) {
      return Error("one batch of a column holds more than 2 GB");
    }
    arrow::ArrayVector arrays(columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      const auto& [position, nanos_position, is_int96] = sources_[i];
      const StoredColumn column{
          .values = position ? stored->column(*position)
                             : std::make_shared<arrow::NullArray>(stored->num_rows()),
          .is_int96 = is_int96,
          .nanos = nanos_position ? nanos->column(*nanos_position) : nullptr};
      ARROW_ASSIGN_OR_RAISE(arrays[i],
                            Conform(column, columns_[i].type, columns_[i].name, calendar_));
    }
    return arrow::RecordBatch::Make(schema_, stored->num_rows(), std::move(arrays));
  }

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  FileRange range_;
  Fields columns_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  StoredCalendar calendar_;
  Scan scan_;
  Scan nanos_scan_;
  std::vector<Source> sources_;
  std::deque<int> row_groups_;
  int64_t range_rows_ = 0;
  int64_t range_bytes_ = 0;
  int64_t rows_read_ = 0;
};

}  // namespace

Result<std::unique_ptr<FileReader>> OpenParquetReader(
    std::shared_ptr<arrow::io::RandomAccessFile> file, const FileRange& range,
    const Fields& columns, const TimeZone& zone, const Fields& by_position) {
  auto reader = std::make_unique<ParquetReader>(std::move(file), range, columns);
  ARROW_RETURN_NOT_OK(TranslateLibraryErrors<parquet::ParquetStatusException>(
      [&] { return reader->Open(zone, by_position); }));
  return reader;
}

}  // namespace inlet
