// The formats whose Avro schemas are in Confluent's registry.
#include <arrow/util/base64.h>
#include <arrow/util/uri.h>

#include <algorithm>

#include "base/big_endian.h"
#include "base/text.h"
#include "formats/avro/avro_formats.h"
#include "formats/avro/avro_writer.h"
#include "formats/avro/confluent_reader.h"
#include "formats/avro/debezium_envelope.h"
#include "formats/avro/schema_registry.h"
#include "formats/rows/row_decoder.h"

namespace inlet {
namespace {

const Option<std::string> kUrl({.name = "url",
                                .old_names = {"schema-registry.url"},
                                .help = "The schema registry, or several, between commas."});
const Option<std::string> kSubject(
    {.name = "subject",
     .old_names = {"schema-registry.subject"},
     .help = "Where a sink registers its schema; by default TOPIC-value or TOPIC-key."});
const Option<std::string> kSchema(
    {.name = "schema",
     .help =
         "The schema that a sink writes, and whose defaults a source reads for missing fields."});
const Option<std::string> kBasicSource(
    {.name = "basic-auth.credentials-source",
     .old_names = {"properties.basic.auth.credentials.source"},
     .default_value = "USER_INFO",
     .choices = {"USER_INFO", "URL"},
     .help = "Has no effect: the option is used, else the URL."});
const Option<std::string> kUserInfo({.name = "basic-auth.user-info",
                                     .old_names = {"properties.basic.auth.user.info"},
                                     .help = "USER:PASSWORD for the registry."});
const Option<std::string> kBearerSource({.name = "bearer-auth.credentials-source",
                                         .old_names = {"properties.bearer.auth.credentials.source"},
                                         .default_value = "STATIC_TOKEN",
                                         .choices = {"STATIC_TOKEN"},
                                         .help = "Where the token comes from."});
const Option<std::string> kToken({.name = "bearer-auth.token",
                                  .old_names = {"properties.bearer.auth.token"},
                                  .help = "A bearer token for the registry."});
const Option<std::string> kTls(
    {.name = "ssl.*",
     .help = "No effect on http. Refused for https, whose authorities SSL_CERT_FILE names."});
const Option<std::string> kClientProperties(
    {.name = "properties.*",
     .help = "Settings of Confluent's client. A proxy, and not registering schemas, are refused."});

constexpr std::string_view kDebeziumAvro = "debezium-avro-confluent";

class ConfluentDecoder final : public RowDecoder {
 public:
  ConfluentDecoder(std::shared_ptr<SchemaRegistry> registry,
                   std::shared_ptr<const AvroSchema> schema, const Fields& columns)
      : RowDecoder(columns, BadFields(false, "")),
        reader_(std::move(registry), std::move(schema), &rows()) {}

 private:
  Status Decode(std::string_view message) override { return reader_.Read(message); }

  ConfluentReader reader_;
};

/// Registers its schema at the first row, so that planning a script changes nothing.
class ConfluentEncoder final : public RowEncoder {
 public:
  ConfluentEncoder(std::shared_ptr<SchemaRegistry> registry, std::string subject,
                   std::string schema, std::unique_ptr<RowEncoder> writer)
      : registry_(std::move(registry)),
        subject_(std::move(subject)),
        schema_(std::move(schema)),
        writer_(std::move(writer)) {}

  Status AppendRow(const arrow::ArrayVector& columns, int64_t row, std::string* out) override {
    if (!id_) {
      const Status status = registry_->Register(subject_, schema_).Value(&id_);
      // An error that IsInvalid would be taken for the row's fault.
      if (!status.ok()) return {arrow::StatusCode::IOError, status.message(), status.detail()};
    }
    out->push_back('\0');
    AppendBigEndian<uint32_t>(*id_, out);
    return writer_->AppendRow(columns, row, out);
  }

 private:
  std::shared_ptr<SchemaRegistry> registry_;
  std::string subject_;
  std::string schema_;
  std::unique_ptr<RowEncoder> writer_;
  std::optional<uint32_t> id_;
};

class ConfluentFormat final : public Format {
 public:
  /// `schema` may be null.
  ConfluentFormat(const FormatRequest& request, std::shared_ptr<SchemaRegistry> registry,
                  std::optional<std::string> subject, std::shared_ptr<const AvroSchema> schema)
      : name_(request.name),
        registry_(std::move(registry)),
        subject_(std::move(subject)),
        schema_(std::move(schema)),
        prefix_(request.prefix) {}

  std::string name() const override { return name_; }
  bool is_changelog() const override { return name_ == kDebeziumAvro; }

  Result<std::unique_ptr<MessageDecoder>> MakeDecoder(const Fields&,
                                                      const Fields& columns) const override {
    if (is_changelog()) return MakeDebeziumAvroDecoder(registry_, schema_, columns);
    return std::make_unique<ConfluentDecoder>(registry_, schema_, columns);
  }

  Result<std::unique_ptr<MessageEncoder>> MakeEncoder(const Fields& declared) const override {
    if (!is_changelog()) return MakeRecordEncoder(declared);
    ARROW_ASSIGN_OR_RAISE(auto envelopes, MakeRecordEncoder(DebeziumEnvelopeOf(declared)));
    return MakeDebeziumAvroEncoder(std::move(envelopes), declared);
  }

 private:
  Result<std::unique_ptr<MessageEncoder>> MakeRecordEncoder(const Fields& declared) const {
    if (!subject_) return Error("a sink needs option '{}{}'", prefix_, kSubject.name);
    std::shared_ptr<const AvroSchema> schema = schema_;
    if (schema == nullptr) {
      const AvroMapping mapping{.advice = fmt::format("set '{}{}'", prefix_, kSchema.name)};
      ARROW_ASSIGN_OR_RAISE(schema, AvroSchema::Derive(declared, mapping));
    }
    ARROW_ASSIGN_OR_RAISE(auto writer, MakeAvroWriter(schema, declared));
    return std::make_unique<ConfluentEncoder>(registry_, *subject_, schema->text(),
                                              std::move(writer));
  }

  std::string name_;
  std::shared_ptr<SchemaRegistry> registry_;
  std::optional<std::string> subject_;
  std::shared_ptr<const AvroSchema> schema_;
  std::string prefix_;
};

// Moves any USER:PASSWORD out of the URL.
Result<std::string> ReadUrl(std::string url, std::optional<std::string>* user_info) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    return Error("a schema registry's URL starts with http:// or https://");
  }
  const size_t host = url.find("//") + 2;
  if (const size_t at = url.rfind('@'); at != std::string::npos) {
    if (!*user_info) *user_info = arrow::util::UriUnescape(url.substr(host, at - host));
    url.erase(host, at + 1 - host);
  }
  while (url.ends_with('/')) url.pop_back();
  return url;
}

Result<std::shared_ptr<SchemaRegistry>> MakeRegistry(const FormatRequest& request) {
  const Properties& options = request.options;
  ARROW_RETURN_NOT_OK(options.Get(kBasicSource));
  ARROW_RETURN_NOT_OK(options.Get(kBearerSource));
  ARROW_ASSIGN_OR_RAISE(auto user_info, options.Find(kUserInfo));
  ARROW_ASSIGN_OR_RAISE(const auto list, options.Find(kUrl));
  if (!list)
    return Error("format '{}' needs option '{}{}'", request.name, request.prefix, kUrl.name);
  std::vector<std::string> urls;
  for (const std::string& url : SplitText(*list, ',')) {
    const Status status = ReadUrl(std::string(Trim(url)), &user_info).Value(&urls.emplace_back());
    if (!status.ok()) return WithContext(status, fmt::format("'{}{}'", request.prefix, kUrl.name));
  }
  ARROW_ASSIGN_OR_RAISE(const auto token, options.Find(kToken));
  std::string authorization;
  if (user_info) authorization = "Basic " + arrow::util::base64_encode(*user_info);
  if (token) authorization = "Bearer " + std::string(Trim(*token));
  if (std::ranges::any_of(authorization, [](uint8_t c) { return c < ' '; })) {
    return Error("'{}{}' holds a control character", request.prefix, kToken.name);
  }
  return std::make_shared<SchemaRegistry>(std::move(urls), std::move(authorization));
}

// Flink passes `properties.*` to the registry's client, which ignores the serializers' settings.
Status CheckClientOptions(const FormatRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const auto urls, request.options.Find(kUrl));
  const bool uses_tls = urls.value_or("").find("https://") != std::string::npos;
  for (const auto& [key, entry] : request.options.entries()) {
    if (uses_tls && (key.starts_with("ssl.") || key.find(".ssl.") != std::string::npos)) {
      return ErrorAt(entry.key_span,
                     "'{}{}' is not supported; name a PEM file of authorities in SSL_CERT_FILE",
                     request.prefix, key);
    }
    const bool registers_nothing =
        key == "properties.auto.register.schemas" && !EqualsIgnoreCase(entry.value, "true");
    if (registers_nothing || key.find(".proxy.") != std::string::npos) {
      return ErrorAt(entry.key_span, "'{}{}' is not supported", request.prefix, key);
    }
  }
  return Status::OK();
}

Result<std::shared_ptr<const Format>> MakeConfluent(const FormatRequest& request) {
  const Properties& options = request.options;
  ARROW_RETURN_NOT_OK(CheckClientOptions(request));
  ARROW_ASSIGN_OR_RAISE(auto registry, MakeRegistry(request));
  ARROW_ASSIGN_OR_RAISE(auto subject, options.Find(kSubject));
  ARROW_ASSIGN_OR_RAISE(const auto text, options.Find(kSchema));
  std::shared_ptr<const AvroSchema> schema;
  if (text) {
    ARROW_ASSIGN_OR_RAISE(schema, Locate(AvroSchema::Parse({*text}), options.SpanOf(kSchema)));
  }
  return std::make_shared<ConfluentFormat>(request, std::move(registry), std::move(subject),
                                           std::move(schema));
}

}  // namespace

FormatDefinition DefineConfluentAvroFormat() {
  return {.info = {"avro-confluent",
                   "Avro messages whose schemas are in a schema registry.",
                   {&kUrl, &kSubject, &kSchema, &kBasicSource, &kUserInfo, &kBearerSource, &kToken,
                    &kTls, &kClientProperties}},
          .make = MakeConfluent};
}

FormatDefinition DefineDebeziumAvroFormat() {
  FormatDefinition definition = DefineConfluentAvroFormat();
  definition.info.name = kDebeziumAvro;
  definition.info.summary = "Debezium's changes in Avro, whose schemas are in a schema registry.";
  return definition;
}

}  // namespace inlet
