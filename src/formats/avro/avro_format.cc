#include "formats/avro/avro_container.h"
#include "formats/avro/avro_formats.h"
#include "formats/avro/avro_reader.h"
#include "formats/avro/avro_writer.h"
#include "formats/rows/row_decoder.h"

namespace inlet {
namespace {

const Option<std::string> kEncoding(
    {.name = "encoding",
     .default_value = "binary",
     .choices = {"binary", "json"},
     .help = "How a message is encoded. Only binary is supported."});
const Option<std::string> kCodec({.name = "codec",
                                  .default_value = "snappy",
                                  .choices = {"snappy", "deflate", "bzip2", "zstandard", "null"},
                                  .help = "How files are compressed."});
const Option<bool> kLegacyTimestamps(
    {.name = "timestamp_mapping.legacy",
     .default_value = "true",
     .help = "If false, TIMESTAMP is Avro's local-timestamp and TIMESTAMP_LTZ its timestamp."});

class AvroDecoder final : public RowDecoder {
 public:
  AvroDecoder(std::shared_ptr<const AvroSchema> schema, const Fields& columns)
      : RowDecoder(columns, BadFields(false, "")), reader_(std::move(schema), &rows()) {}

 private:
  // As in Flink, bytes may follow the record: a table may declare only the first fields.
  Status Decode(std::string_view message) override {
    if (message.data() == nullptr) return Status::OK();
    const Status status = reader_.Read(message, 1).status();
    if (status.ok()) return status;
    const bool has_schema_id = message.starts_with(std::string_view("\0\0", 2));
    return Error("{}; {}", status.message(),
                 has_schema_id ? "messages of a schema registry need format 'avro-confluent'"
                               : "the table must match the writer's fields, order and NOT NULLs");
  }

  AvroReader reader_;
};

class AvroFormat final : public Format {
 public:
  AvroFormat(AvroMapping mapping, std::string codec)
      : mapping_(std::move(mapping)), codec_(std::move(codec)) {}

  std::string name() const override { return "avro"; }

  Result<std::unique_ptr<MessageDecoder>> MakeDecoder(const Fields& declared,
                                                      const Fields& columns) const override {
    ARROW_ASSIGN_OR_RAISE(auto schema, AvroSchema::Derive(declared, mapping_));
    return std::make_unique<AvroDecoder>(std::move(schema), columns);
  }

  Result<std::unique_ptr<MessageEncoder>> MakeEncoder(const Fields& declared) const override {
    ARROW_ASSIGN_OR_RAISE(auto schema, AvroSchema::Derive(declared, mapping_));
    return MakeAvroWriter(std::move(schema), declared);
  }

  Result<std::unique_ptr<FileReader>> OpenReader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                 const FileRange& range, const Fields&,
                                                 const Fields& columns) const override {
    return OpenAvroFileReader(std::move(file), range, columns);
  }

  Result<std::unique_ptr<FileWriter>> OpenWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                 const Fields& declared) const override {
    ARROW_ASSIGN_OR_RAISE(auto schema, AvroSchema::Derive(declared, mapping_));
    const std::string text = schema->text();
    ARROW_ASSIGN_OR_RAISE(auto encoder, MakeAvroWriter(std::move(schema), declared));
    return OpenAvroFileWriter(std::move(file), text, std::move(encoder), codec_);
  }

 private:
  AvroMapping mapping_;
  std::string codec_;
};

Result<std::shared_ptr<const Format>> MakeAvro(const FormatRequest& request) {
  const Properties& options = request.options;
  ARROW_ASSIGN_OR_RAISE(const std::string encoding, options.Get(kEncoding));
  if (encoding != "binary") {
    return ErrorAt(options.SpanOf(kEncoding),
                   "Avro's JSON encoding is not supported; only 'binary' is");
  }
  AvroMapping mapping{
      .advice = fmt::format("set '{}{}' = 'false'", request.prefix, kLegacyTimestamps.name)};
  ARROW_ASSIGN_OR_RAISE(mapping.is_legacy, options.Get(kLegacyTimestamps));
  ARROW_ASSIGN_OR_RAISE(std::string codec, options.Get(kCodec));
  return std::make_shared<AvroFormat>(std::move(mapping), std::move(codec));
}

}  // namespace

FormatDefinition DefineAvroFormat() {
  return {.info = {"avro",
                   "Avro files, or messages of one record whose schema is the table's.",
                   {&kEncoding, &kCodec, &kLegacyTimestamps}},
          .make = MakeAvro};
}

}  // namespace inlet
