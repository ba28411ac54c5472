// This is Avro as Hive's SerDe has it. Names match in any case, and a TIMESTAMP is stored as the
// instant of that wall clock in the writer's zone.
#include "formats/avro/avro_container.h"
#include "formats/avro/avro_formats.h"
#include "formats/avro/avro_writer.h"

namespace inlet {
namespace {

const Option<std::string> kSchemaLiteral(
    {.name = "avro.schema.literal",
     .help = "The schema of new files, which also gives a Hive table its columns."});
const Option<std::string> kSchemaUrl(
    {.name = "avro.schema.url", .help = "Is refused: put the schema in 'avro.schema.literal'."});
const Option<std::string> kOutputCodec({.name = "avro.output.codec",
                                        .default_value = "snappy",
                                        .choices = {"snappy", "deflate", "bzip2", "zstandard",
                                                    "null"},
                                        .help = "How files are compressed."});

class HiveAvroFormat final : public Format {
 public:
  /// `literal` may be null.
  HiveAvroFormat(std::shared_ptr<const AvroSchema> literal, TimeZone zone, std::string codec)
      : literal_(std::move(literal)), zone_(std::move(zone)), codec_(std::move(codec)) {}

  std::string name() const override { return "hive-avro"; }
  std::string file_extension() const override { return ".avro"; }

  Result<std::unique_ptr<FileReader>> OpenReader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                 const FileRange& range, const Fields&,
                                                 const Fields& columns) const override {
    return OpenAvroFileReader(std::move(file), range, columns, HiveAvroTable{zone_, literal_});
  }

  Result<std::unique_ptr<FileWriter>> OpenWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                 const Fields& declared) const override {
    std::shared_ptr<const AvroSchema> schema = literal_;
    if (schema == nullptr) {
      ARROW_ASSIGN_OR_RAISE(schema, AvroSchema::Derive(declared, {.is_hive = true}));
    }
    ARROW_ASSIGN_OR_RAISE(auto encoder, MakeAvroWriter(schema, declared, &zone_));
    return OpenAvroFileWriter(std::move(file), schema->text(), std::move(encoder), codec_, &zone_);
  }

  // A schema of the user's may forbid NULL, or allow only some strings.
  bool MayRefuse(const arrow::RecordBatch& rows, const Fields& declared) const override {
    return literal_ != nullptr || Format::MayRefuse(rows, declared);
  }

 private:
  std::shared_ptr<const AvroSchema> literal_;
  TimeZone zone_;
  std::string codec_;
};

Result<std::shared_ptr<const Format>> MakeHiveAvro(const FormatRequest& request) {
  const Properties& options = request.options;
  ARROW_ASSIGN_OR_RAISE(const auto text, options.Find(kSchemaLiteral));
  ARROW_ASSIGN_OR_RAISE(const auto url, options.Find(kSchemaUrl));
  std::shared_ptr<const AvroSchema> literal;
  // Hive takes `none` for a property that is not set.
  if (text.value_or("none") != "none") {
    ARROW_ASSIGN_OR_RAISE(literal,
                          Locate(AvroSchema::Parse({*text}), options.SpanOf(kSchemaLiteral)));
  } else if (url.value_or("none") != "none") {
    return ErrorAt(options.SpanOf(kSchemaUrl),
                   "'{}' is not supported; set '{}' to that file's text", kSchemaUrl.name,
                   kSchemaLiteral.name);
  }
  ARROW_ASSIGN_OR_RAISE(std::string codec, options.Get(kOutputCodec));
  return std::make_shared<HiveAvroFormat>(std::move(literal), request.context.writer_zone,
                                          std::move(codec));
}

}  // namespace

FormatDefinition DefineHiveAvroFormat() {
  return {.info = {"hive-avro",
                   "Avro files as Hive writes them. In a Hive table the options have no prefix.",
                   {&kSchemaLiteral, &kSchemaUrl, &kOutputCodec}},
          .unknown_keys = FormatDefinition::UnknownKeys::kIgnore,
          .make = MakeHiveAvro};
}

}  // namespace inlet
