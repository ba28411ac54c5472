#include "formats/parquet/parquet_format.h"

#include "formats/parquet/parquet_reader.h"
#include "formats/parquet/parquet_writer.h"
#include "types/calendar.h"

namespace inlet {
namespace {

const Option<std::string> kCompression({.name = "compression",
                                        .default_value = "SNAPPY",
                                        .choices = {"SNAPPY", "GZIP", "ZSTD", "LZ4", "LZ4_RAW",
                                                    "BROTLI", "UNCOMPRESSED", "NONE"},
                                        .help = "The codec of the pages."});
const Option<int64_t> kZstdLevel({.name = "compression.codec.zstd.level",
                                  .help = "How hard ZSTD works, from 1 to 22."});
const Option<bool> kUtc(
    {.name = "utc-timezone",
     .default_value = "false",
     .help = "Store INT96 timestamps as they are, and not shifted from the host's zone to UTC."});
const Option<bool> kInt64({.name = "write.int64.timestamp",
                           .default_value = "false",
                           .help = "Write timestamps as INT64, which Hive 2 and 3 cannot read."});
const Option<std::string> kUnit({.name = "timestamp.time.unit",
                                 .default_value = "micros",
                                 .choices = {"millis", "micros", "nanos"},
                                 .help = "The unit of INT64 timestamps."});
const Option<MemorySize> kRowGroupSize(
    {.name = "block.size",
     .default_value = "128MB",
     .help = "The largest row group. They are smaller when memory is short."});
// An open file holds about three pages and one dictionary for each column, hence small defaults.
const Option<MemorySize> kPageSize({.name = "page.size",
                                    .default_value = "64KB",
                                    .help = "The size of a page, uncompressed."});
const Option<int64_t> kPageRows({.name = "page.row.count.limit",
                                 .default_value = "20000",
                                 .help = "The most rows in a page."});
const Option<bool> kDictionary({.name = "enable.dictionary",
                                .default_value = "true",
                                .help = "Store repeated strings and integers once."});
const Option<MemorySize> kDictionarySize(
    {.name = "dictionary.page.size",
     .default_value = "64KB",
     .help = "A column whose dictionary outgrows this stores its further values in full."});
const Option<bool> kChecksums({.name = "page.write-checksum.enabled",
                               .default_value = "false",
                               .help = "Give each page a checksum."});
const Option<std::string> kVersion({.name = "writer.version",
                                    .default_value = "v1",
                                    .choices = {"v1", "v2", "PARQUET_1_0", "PARQUET_2_0"},
                                    .help = "The version of the data pages."});
const Option<bool> kByPosition({.name = "column.index.access",
                                .default_value = "false",
                                .help = "Read columns by position, and not by name."});

class ParquetFormat final : public Format {
 public:
  ParquetFormat(ParquetOptions options, bool by_position)
      : options_(std::move(options)), by_position_(by_position) {}

  std::string name() const override { return "parquet"; }
  bool is_splittable(std::string_view) const override { return true; }

  Result<std::unique_ptr<FileReader>> OpenReader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                 const FileRange& range, const Fields& declared,
                                                 const Fields& columns) const override {
    return OpenParquetReader(std::move(file), range, columns, options_.zone,
                             by_position_ ? declared : Fields());
  }

  Result<std::unique_ptr<FileWriter>> OpenWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                 const Fields& declared) const override {
    return OpenParquetWriter(std::move(file), declared, options_);
  }

  bool MayRefuse(const arrow::RecordBatch& rows, const Fields& declared) const override {
    // Nanoseconds hold a few centuries only.
    return options_.int64_ticks_per_second == TicksPerSecond(9) ||
           Format::MayRefuse(rows, declared);
  }

 private:
  ParquetOptions options_;
  bool by_position_;
};

arrow::Compression::type ToCompression(std::string_view name) {
  using arrow::Compression;
  if (name == "SNAPPY") return Compression::SNAPPY;
  if (name == "GZIP") return Compression::GZIP;
  if (name == "ZSTD") return Compression::ZSTD;
  if (name == "LZ4") return Compression::LZ4_HADOOP;
  if (name == "LZ4_RAW") return Compression::LZ4;
  return name == "BROTLI" ? Compression::BROTLI : Compression::UNCOMPRESSED;
}

Status ReadLayout(const Properties& options, ParquetOptions* result) {
  ARROW_ASSIGN_OR_RAISE(const std::string compression, options.Get(kCompression));
  result->compression = ToCompression(compression);
  ARROW_ASSIGN_OR_RAISE(result->zstd_level, options.Find(kZstdLevel));
  ARROW_ASSIGN_OR_RAISE(result->dictionary, options.Get(kDictionary));
  ARROW_ASSIGN_OR_RAISE(result->page_checksums, options.Get(kChecksums));
  ARROW_ASSIGN_OR_RAISE(const std::string version, options.Get(kVersion));
  result->version_2_pages = version.find('2') != std::string::npos;
  ARROW_ASSIGN_OR_RAISE(result->page_rows, options.Get(kPageRows));
  if (result->page_rows < 1)
    return ErrorAt(options.SpanOf(kPageRows), "a page needs a row or more");
  for (const auto& [option, bytes] : {std::pair(&kRowGroupSize, &result->row_group_bytes),
                                      std::pair(&kPageSize, &result->page_bytes),
                                      std::pair(&kDictionarySize, &result->dictionary_bytes)}) {
    ARROW_ASSIGN_OR_RAISE(const MemorySize size, options.Get(*option));
    *bytes = size.bytes;
  }
  return Status::OK();
}

Result<std::shared_ptr<const Format>> MakeParquet(const FormatRequest& request) {
  const Properties& options = request.options;
  for (const auto& [key, entry] : options.entries()) {
    if (key.starts_with("encryption.") || key.starts_with("crypto.")) {
      return ErrorAt(entry.key_span, "'{}{}' is not supported", request.prefix, key);
    }
  }
  ParquetOptions result;
  ARROW_RETURN_NOT_OK(ReadLayout(options, &result));
  ARROW_ASSIGN_OR_RAISE(const bool utc, options.Get(kUtc));
  if (!utc) result.zone = request.context.writer_zone;
  ARROW_ASSIGN_OR_RAISE(const bool int64, options.Get(kInt64));
  ARROW_ASSIGN_OR_RAISE(const std::string unit, options.Get(kUnit));
  if (int64) {
    result.int64_ticks_per_second =
        unit == "millis" ? 1'000 : TicksPerSecond(unit == "nanos" ? 9 : 6);
  }
  ARROW_ASSIGN_OR_RAISE(const bool by_position, options.Get(kByPosition));
  return std::make_shared<ParquetFormat>(std::move(result), by_position);
}

}  // namespace

FormatDefinition DefineParquetFormat() {
  return {
      .info = {"parquet",
               "Columnar files, laid out as Flink's, which Hive 2 and Spark read.",
               {&kCompression, &kZstdLevel, &kUtc, &kInt64, &kUnit, &kRowGroupSize, &kPageSize,
                &kPageRows, &kDictionary, &kDictionarySize, &kChecksums, &kVersion, &kByPosition}},
      .unknown_keys = FormatDefinition::UnknownKeys::kWarn,
      .make = MakeParquet};
}

}  // namespace inlet
