#include "formats/orc/orc_format.h"

#include "formats/orc/orc_files.h"

namespace inlet {
namespace {

const Option<std::string> kCompression({.name = "compress",
                                        .default_value = "ZLIB",
                                        .choices = {"ZLIB", "SNAPPY", "ZSTD", "LZ4", "NONE"},
                                        .help = "The codec. Hive 2 cannot read ZSTD."});
// An open file holds such a block for each of about three streams of each column.
const Option<MemorySize> kBlockSize({.name = "compress.size",
                                     .default_value = "32KB",
                                     .help = "How much is compressed at a time."});
const Option<MemorySize> kStripeSize(
    {.name = "stripe.size",
     .default_value = "16MB",
     .help = "The largest stripe, which an open file holds in memory."});
const Option<int64_t> kIndexStride({.name = "row.index.stride",
                                    .default_value = "10000",
                                    .help = "Rows between entries of the index; 0 for no index."});
const Option<bool> kByPosition({.name = "force.positional.evolution",
                                .default_value = "false",
                                .help = "Read columns by position, and not by name."});

class OrcFormat final : public Format {
 public:
  OrcFormat(OrcOptions options, TimeZone zone, bool by_position)
      : options_(std::move(options)), zone_(std::move(zone)), by_position_(by_position) {}

  std::string name() const override { return "orc"; }
  bool is_splittable(std::string_view) const override { return true; }

  Result<std::unique_ptr<FileReader>> OpenReader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                 const FileRange& range, const Fields& declared,
                                                 const Fields& columns) const override {
    return OpenOrcReader(std::move(file), range, declared, columns, zone_, by_position_);
  }

  Result<std::unique_ptr<FileWriter>> OpenWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                 const Fields& declared) const override {
    return OpenOrcWriter(std::move(file), declared, options_);
  }

 private:
  OrcOptions options_;
  TimeZone zone_;
  bool by_position_;
};

Result<std::shared_ptr<const Format>> MakeOrc(const FormatRequest& request) {
  const Properties& options = request.options;
  for (const auto& [key, entry] : options.entries()) {
    if (key == "encrypt" || key == "mask") {
      return ErrorAt(entry.key_span, "'{}{}' is not supported", request.prefix, key);
    }
  }
  OrcOptions result;
  ARROW_ASSIGN_OR_RAISE(result.compression, options.Get(kCompression));
  ARROW_ASSIGN_OR_RAISE(const MemorySize block, options.Get(kBlockSize));
  result.compression_block_bytes = block.bytes;
  if (block.bytes < (1 << 10) || block.bytes >= (8 << 20)) {
    return ErrorAt(options.SpanOf(kBlockSize), "a block is at least 1 KB and less than 8 MB");
  }
  ARROW_ASSIGN_OR_RAISE(const MemorySize stripe, options.Get(kStripeSize));
  result.stripe_bytes = stripe.bytes;
  ARROW_ASSIGN_OR_RAISE(result.row_index_stride, options.Get(kIndexStride));
  if (result.row_index_stride < 0) {
    return ErrorAt(options.SpanOf(kIndexStride), "the stride cannot be negative");
  }
  ARROW_ASSIGN_OR_RAISE(const bool by_position, options.Get(kByPosition));
  return std::make_shared<OrcFormat>(std::move(result), request.context.writer_zone, by_position);
}

}  // namespace

FormatDefinition DefineOrcFormat() {
  return {.info = {"orc",
                   "Hive's columnar files.",
                   {&kCompression, &kBlockSize, &kStripeSize, &kIndexStride, &kByPosition}},
          .unknown_keys = FormatDefinition::UnknownKeys::kWarn,
          .make = MakeOrc};
}

}  // namespace inlet
