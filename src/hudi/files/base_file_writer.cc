#include <arrow/api.h>
#include <parquet/exception.h>

#include <algorithm>

#include "base/text.h"
#include "formats/library_errors.h"
#include "formats/parquet/parquet_writer.h"
#include "hudi/files/base_file.h"
#include "hudi/files/base_file_layout.h"
#include "hudi/files/key_summary.h"
#include "hudi/files/meta_columns.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

constexpr int64_t kSliceRows = 8192;

bool HasNullElement(const ArrayPtr& array) {
  if (array->type_id() == arrow::Type::STRUCT) {
    return std::ranges::any_of(static_cast<const arrow::StructArray&>(*array).fields(),
                               HasNullElement);
  }
  if (array->num_fields() == 0 || array->length() == 0) return false;
  const auto& lists = static_cast<const arrow::ListArray&>(*array);
  const int64_t first = lists.value_offset(0);
  const ArrayPtr elements =
      lists.values()->Slice(first, lists.value_offset(lists.length()) - first);
  return elements->null_count() > 0 || HasNullElement(elements);
}

void TuneMetaColumns(parquet::WriterProperties::Builder* properties) {
  // Sequence numbers and keys never repeat. Hudi's column statistics index takes a column that has
  // no statistics for all NULL, and covers neither sequence numbers nor file names.
  properties->write_batch_size(kSliceRows)
      ->disable_dictionary(std::string(kCommitSeqnoColumn))
      ->disable_dictionary(std::string(kRecordKeyColumn))
      ->disable_statistics(std::string(kCommitSeqnoColumn))
      ->disable_statistics(std::string(kFileNameColumn));
}

/// Writes two-level lists until an element is NULL, and then the whole file with three levels.
class BaseFileWriter final : public FileWriter {
 public:
  BaseFileWriter(Storage& storage, const std::string& uri, const std::string& partition_path,
                 const TableSchema& schema, const BaseFileOptions& options)
      : storage_(storage),
        uri_(uri),
        schema_(schema),
        options_(options),
        columns_(schema, partition_path, std::string(BaseName(uri)),
                 FileColumns::Form::kDictionary) {}

  Status Open() { return Named(StartFile()); }

  Status Write(const arrow::RecordBatch& batch) override { return Named(WriteRows(batch)); }

  int64_t file_bytes() const override {
    return file_->file_bytes() + (is_closed_ ? 0 : keys_.filter_bytes());
  }
  int64_t buffered_bytes() const override { return file_->buffered_bytes() + keys_.memory_bytes(); }
  Status Spill() override { return Named(file_->Spill()); }

  Status Close() override {
    is_closed_ = true;
    return Named(file_->Close());
  }

 private:
  Status Named(const Status& status) const {
    return status.ok() ? status : WithContext(status, fmt::format("writing {}", uri_));
  }

  Status StartFile() {
    ParquetLayout layout{.tune = TuneMetaColumns, .footer_keys = [this] { return FooterKeys(); }};
    ARROW_ASSIGN_OR_RAISE(layout.schema, TranslateLibraryErrors<parquet::ParquetStatusException>(
                                             [&] { return ToBaseFileSchema(schema_, lists_); }));
    const ParquetOptions options{.compression = options_.compression,
                                 .row_group_bytes = options_.row_group_bytes,
                                 .page_bytes = options_.page_bytes,
                                 .page_rows = 20'000,
                                 .dictionary_bytes = 128 << 10};
    ARROW_ASSIGN_OR_RAISE(auto stream, storage_.Create(uri_));
    return OpenParquetWriter(std::move(stream), schema_.stored_fields(), options, std::move(layout))
        .Value(&file_);
  }

  Status WriteRows(const arrow::RecordBatch& rows) {
    for (int64_t first = 0; first < rows.num_rows(); first += kSliceRows) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr stored,
                            columns_.Complete(*rows.Slice(first, kSliceRows)));
      if (lists_ == ListLayout::kTwoLevels &&
          std::ranges::any_of(stored->columns(), HasNullElement)) {
        ARROW_RETURN_NOT_OK(RewriteWithThreeLevels());
      }
      const ArrayPtr keys = stored->GetColumnByName(std::string(kRecordKeyColumn));
      keys_.Add(static_cast<const arrow::StringArray&>(*keys));
      ARROW_RETURN_NOT_OK(file_->Write(*stored));
    }
    return Status::OK();
  }

  Status RewriteWithThreeLevels() {
    const bool has_rows = keys_.min_key().has_value();
    ARROW_RETURN_NOT_OK(file_->Close());
    lists_ = ListLayout::kThreeLevels;
    if (!has_rows) return StartFile();
    const std::string aside = TemporarySibling(uri_);
    ARROW_RETURN_NOT_OK(storage_.Move(uri_, aside));
    keys_ = {};
    ARROW_RETURN_NOT_OK(StartFile());
    ARROW_ASSIGN_OR_RAISE(const RowStream written,
                          ReadBaseFile(storage_, aside, schema_.row_fields()));
    for (const Result<BatchPtr>& rows : *written) {
      ARROW_RETURN_NOT_OK(rows);
      ARROW_RETURN_NOT_OK(WriteRows(**rows));
    }
    return storage_.Delete(aside);
  }

  std::shared_ptr<arrow::KeyValueMetadata> FooterKeys() const {
    auto footer = arrow::key_value_metadata({kAvroSchemaKey, kWriterModelKey},
                                            {schema_.stored_avro_json(), "avro"});
    footer->Append(kBloomFilterKey, keys_.BloomFilter());
    if (keys_.min_key()) {
      footer->Append(kMinRecordKey, *keys_.min_key());
      footer->Append(kMaxRecordKey, *keys_.max_key());
    }
    return footer;
  }

  Storage& storage_;
  std::string uri_;
  TableSchema schema_;
  BaseFileOptions options_;
  FileColumns columns_;
  KeySummary keys_;
  ListLayout lists_ = ListLayout::kTwoLevels;
  std::unique_ptr<FileWriter> file_;
  bool is_closed_ = false;
};

}  // namespace

Result<arrow::Compression::type> ParseBaseFileCodec(std::string_view name) {
  const std::string lower = ToLower(name);
  if (lower == "snappy") return arrow::Compression::SNAPPY;
  if (lower == "gzip") return arrow::Compression::GZIP;
  if (lower == "zstd") return arrow::Compression::ZSTD;
  if (lower == "lz4") return arrow::Compression::LZ4_HADOOP;
  if (lower == "uncompressed" || lower == "none" || lower.empty()) {
    return arrow::Compression::UNCOMPRESSED;
  }
  return Error(
      "base files cannot be compressed with '{}'; use snappy, gzip, zstd, lz4 or "
      "uncompressed",
      Excerpt(name));
}

Result<std::unique_ptr<FileWriter>> CreateBaseFile(Storage& storage, const std::string& uri,
                                                   const std::string& partition_path,
                                                   const TableSchema& schema,
                                                   const BaseFileOptions& options) {
  auto writer = std::make_unique<BaseFileWriter>(storage, uri, partition_path, schema, options);
  ARROW_RETURN_NOT_OK(writer->Open());
  return writer;
}

}  // namespace inlet::hudi
