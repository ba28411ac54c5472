#include "formats/json/json_format.h"

#include "formats/json/json_reader.h"
#include "formats/json/json_writer.h"
#include "formats/text/line_format.h"

namespace inlet {
namespace {

class JsonDecoder final : public RowDecoder {
 public:
  JsonDecoder(const JsonOptions& options, const Fields& declared, const Fields& columns)
      : RowDecoder(columns, BadFields(options.ignore_errors, options.ignore_errors_name)),
        reader_(JsonReader::Make(options, declared, &rows(), &bad_fields())) {}

 private:
  Status Decode(std::string_view message) override { return reader_->ReadRows(message); }

  std::unique_ptr<JsonReader> reader_;
};

class JsonEncoder final : public RowEncoder {
 public:
  JsonEncoder(const JsonOptions& options, const Fields& fields) : writer_(options, fields) {}

  Status AppendRow(const arrow::ArrayVector& columns, int64_t row, std::string* out) override {
    writer_.AppendRow(columns, row, out);
    return Status::OK();
  }

 private:
  JsonWriter writer_;
};

class JsonFormat final : public LineFormat {
 public:
  JsonFormat(JsonOptions options, const TextCodec* codec)
      : LineFormat("json", ".json", codec), options_(std::move(options)) {}

  bool ignores_errors() const override { return options_.ignore_errors; }
  bool decodes_parts_of_rows() const override { return true; }

  Result<std::unique_ptr<MessageDecoder>> MakeDecoder(const Fields& declared,
                                                      const Fields& columns) const override {
    ARROW_RETURN_NOT_OK(CheckJsonTypes(columns));
    return std::make_unique<JsonDecoder>(options_, declared, columns);
  }

 private:
  Result<std::unique_ptr<RowEncoder>> MakeRowEncoder(const Fields& declared) const override {
    ARROW_RETURN_NOT_OK(CheckJsonTypes(declared));
    return std::make_unique<JsonEncoder>(options_, declared);
  }

  JsonOptions options_;
};

Result<std::shared_ptr<const Format>> MakeJson(const FormatRequest& request) {
  ARROW_ASSIGN_OR_RAISE(JsonOptions options, JsonOptions::Read(request));
  ARROW_ASSIGN_OR_RAISE(const TextCodec* codec, CodecOfTable(request.table_options));
  return std::make_shared<JsonFormat>(std::move(options), codec);
}

}  // namespace

FormatDefinition DefineJsonFormat() {
  return {.info = {"json", "One JSON object in each message or line.", JsonOptions::All()},
          .make = MakeJson};
}

}  // namespace inlet
