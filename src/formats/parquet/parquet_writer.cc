#include "formats/parquet/parquet_writer.h"

#include <arrow/api.h>
#include <parquet/exception.h>
#include <parquet/file_writer.h>

#include "formats/library_errors.h"
#include "formats/parquet/footer_keys.h"
#include "formats/parquet/parquet_schema.h"
#include "formats/parquet/shredder.h"
#include "formats/rows/row_encoder.h"

namespace inlet {
namespace {

// Hive 2 shifts INT96 to its own zone only if this starts with "parquet-mr", and parquet-mr trusts
// the statistics of strings only if it parses as "NAME version VERSION (build BUILD)". The version
// is that of the layout.
constexpr char kCreatedBy[] = "parquet-mr-compatible inlet version 1.0.0 (build 1)";

std::shared_ptr<arrow::KeyValueMetadata> FooterKeys(const ParquetOptions& options) {
  // Spark refuses dates before 1582 and timestamps before 1900 unless the file claims the rules of
  // a release that has the proleptic calendar, as Inlet does.
  return arrow::key_value_metadata(
      {footer_keys::kHiveZone, footer_keys::kHiveProleptic, footer_keys::kSparkVersion},
      {options.zone.id(), "true", "3.1.0"});
}

/// Whether so few of a column's first values repeat that a dictionary would fill up and be given
/// up.
bool LooksUnique(const arrow::Array& column) {
  constexpr int64_t kSampled = 1'024;
  const bool is_text = arrow::is_binary_like(column.type_id());
  const int width = column.type()->byte_width();
  if (column.length() < kSampled / 2 || column.null_count() > 0 ||
      (!is_text && (width < 4 || column.type_id() == arrow::Type::DICTIONARY))) {
    return false;
  }
  std::vector<size_t> hashes;
  for (int64_t row = 0; row < std::min(column.length(), kSampled); ++row) {
    const std::string_view value =
        is_text ? BytesAt(column, row)
                : std::string_view(
                      column.data()->GetValues<char>(1, (column.offset() + row) * width), width);
    hashes.push_back(std::hash<std::string_view>()(value));
  }
  std::ranges::sort(hashes);
  // Pairs grow as the square of the sample. This allows those of about 100,000 distinct values.
  const auto repeats = std::ssize(std::ranges::unique(hashes));
  return repeats * 200'000 <= std::ssize(hashes) * std::ssize(hashes);
}

/// `first_rows` may be null.
std::shared_ptr<parquet::WriterProperties> ToProperties(const ParquetOptions& options,
                                                        const ParquetLayout& layout,
                                                        const arrow::RecordBatch* first_rows,
                                                        arrow::MemoryPool* pool) {
  parquet::SchemaDescriptor schema;
  schema.Init(layout.schema);
  parquet::WriterProperties::Builder builder;
  builder.memory_pool(pool)
      ->created_by(kCreatedBy)
      ->version(parquet::ParquetVersion::PARQUET_1_0)
      ->compression(options.compression)
      ->data_pagesize(options.page_bytes)
      ->max_rows_per_page(options.page_rows)
      ->dictionary_pagesize_limit(options.dictionary_bytes)
      ->disable_write_page_index()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  if (options.compression == arrow::Compression::GZIP) builder.compression_level(6);
  if (options.compression == arrow::Compression::ZSTD && options.zstd_level) {
    builder.compression_level(static_cast<int>(*options.zstd_level));
  }
  if (options.page_checksums) builder.enable_page_checksum();
  if (options.version_2_pages) builder.data_page_version(parquet::ParquetDataPageVersion::V2);
  for (int i = 0; i < schema.num_columns(); ++i) {
    // Amounts and times seldom repeat, so hashing them is wasted.
    const parquet::Type::type type = schema.Column(i)->physical_type();
    const bool may_repeat = type == parquet::Type::BYTE_ARRAY || type == parquet::Type::INT32 ||
                            type == parquet::Type::INT64;
    if (!options.dictionary || !may_repeat) builder.disable_dictionary(schema.Column(i)->path());
  }
  for (int i = 0; first_rows != nullptr && i < layout.schema->field_count(); ++i) {
    if (LooksUnique(*first_rows->column(i)))
      builder.disable_dictionary(layout.schema->field(i)->name());
  }
  if (layout.tune) layout.tune(&builder);
  return builder.build();
}

template <typename Work>
auto Guard(const Work& work) {
  return TranslateLibraryErrors<parquet::ParquetStatusException>(work);
}

/// Passes on bytes, never buffers: a stream may keep those, and a writer's die with its pool.
class CopyingStream final : public arrow::io::OutputStream {
 public:
  explicit CopyingStream(std::shared_ptr<arrow::io::OutputStream> file) : file_(std::move(file)) {}

  using OutputStream::Write;
  Status Write(const void* data, int64_t size) override {
    position_ += size;
    return file_->Write(data, size);
  }
  Result<int64_t> Tell() const override { return position_; }
  Status Close() override { return file_->Close(); }
  bool closed() const override { return file_->closed(); }

 private:
  std::shared_ptr<arrow::io::OutputStream> file_;
  int64_t position_ = 0;
};

/// Keeps the open row group in memory, encoded and compressed.
class ParquetWriter final : public FileWriter {
 public:
  ParquetWriter(std::shared_ptr<arrow::io::OutputStream> file, Fields fields,
                ParquetOptions options, ParquetLayout layout)
      : file_(std::make_shared<CopyingStream>(std::move(file))),
        fields_(std::move(fields)),
        options_(std::move(options)),
        layout_(std::move(layout)) {}

  Status Open() {
    if (layout_.schema == nullptr) {
      ARROW_ASSIGN_OR_RAISE(layout_.schema, ToParquetSchema(fields_, options_));
    }
    return Status::OK();
  }

  Status Write(const arrow::RecordBatch& batch) override {
    if (batch.num_rows() == 0) return Status::OK();
    return Guard([&] {
      if (!writer_) Start(&batch);
      if (row_group_ == nullptr) row_group_ = writer_->AppendBufferedRowGroup();
      ARROW_RETURN_NOT_OK(ShredRows(batch, fields_, *layout_.schema, options_, row_group_));
      const auto unpaged = row_group_->estimated_buffered_stats();
      row_group_bytes_ = row_group_->total_compressed_bytes_written() +
                         row_group_->total_compressed_bytes() + unpaged.value_bytes +
                         unpaged.dict_bytes;
      return row_group_bytes_ >= options_.row_group_bytes ? Spill() : Status::OK();
    });
  }

  int64_t file_bytes() const override { return written_bytes_ + row_group_bytes_; }
  int64_t buffered_bytes() const override { return pool_.bytes_allocated(); }

  Status Spill() override {
    return Guard([&] {
      if (row_group_ != nullptr) std::exchange(row_group_, nullptr)->Close();
      row_group_bytes_ = 0;
      return file_->Tell().Value(&written_bytes_);
    });
  }

  Status Close() override {
    return Guard([&] {
      ARROW_RETURN_NOT_OK(Spill());
      if (!writer_) Start(nullptr);
      if (layout_.footer_keys) writer_->AddKeyValueMetadata(layout_.footer_keys());
      writer_->Close();
      ARROW_ASSIGN_OR_RAISE(written_bytes_, file_->Tell());
      return file_->Close();
    });
  }

 private:
  /// The encodings are chosen by the first rows.
  void Start(const arrow::RecordBatch* first_rows) {
    writer_ = parquet::ParquetFileWriter::Open(file_, layout_.schema,
                                               ToProperties(options_, layout_, first_rows, &pool_),
                                               FooterKeys(options_));
  }

  std::shared_ptr<arrow::io::OutputStream> file_;
  Fields fields_;
  ParquetOptions options_;
  ParquetLayout layout_;
  arrow::ProxyMemoryPool pool_{arrow::default_memory_pool()};
  std::unique_ptr<parquet::ParquetFileWriter> writer_;
  parquet::RowGroupWriter* row_group_ = nullptr;
  int64_t written_bytes_ = 0;
  int64_t row_group_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<FileWriter>> OpenParquetWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                      const Fields& fields,
                                                      const ParquetOptions& options,
                                                      ParquetLayout layout) {
  auto writer =
      std::make_unique<ParquetWriter>(std::move(file), fields, options, std::move(layout));
  ARROW_RETURN_NOT_OK(Guard([&] { return writer->Open(); }));
  return writer;
}

}  // namespace inlet
