#include "formats/json/envelope.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "formats/json/json_reader.h"
#include "formats/json/json_writer.h"
#include "formats/rows/stored_values.h"
#include "formats/text/line_format.h"
#include "types/json_tokens.h"

namespace inlet {
namespace {

using Parts = std::vector<JsonPart>;
constexpr std::string_view kNull = "null";

// Of a repeated key, the last counts.
std::string_view Member(const Parts& parts, std::string_view key) {
  const auto found = std::ranges::find(parts.rbegin(), parts.rend(), key, &JsonPart::key);
  return found == parts.rend() ? kNull : found->value;
}

bool RemovesRows(std::string sql) {
  static const RE2 kCommentOrText(R"((?s)/\*.*?\*/|(?:--\s|#)[^\n]*|'(?:[^'\\]|\\.)*')");
  static const RE2 kRemoval(
      R"((?is)^\s*(?:DROP\s+(?:DATABASE|SCHEMA|TABLE)|TRUNCATE|RENAME\s+TABLE|ALTER\s+IGNORE|)"
      R"(ALTER\s.*\b(?:(?:DROP|TRUNCATE|EXCHANGE|IMPORT|DISCARD)\s+PARTITION|)"
      R"((?:IMPORT|DISCARD)\s+TABLESPACE))\b)");
  RE2::GlobalReplace(&sql, kCommentOrText, " ");
  return RE2::PartialMatch(sql, kRemoval);
}

class EnvelopeDecoder final : public RowDecoder {
 public:
  EnvelopeDecoder(Envelope envelope, const JsonOptions& options, const Fields& declared,
                  const Fields& columns)
      : RowDecoder(WithRowKind(columns),
                   BadFields(options.ignore_errors, options.ignore_errors_name)),
        envelope_(std::move(envelope)),
        reader_(JsonReader::Make(options, declared, &rows(), &bad_fields())) {
    for (const Envelope::Metadata& metadata : envelope_.metadata) {
      ColumnBuffer* column = FindColumn(std::string(Format::kMetadataPrefix) + metadata.field.name);
      if (column != nullptr) metadata_.push_back({.source = &metadata, .column = column});
    }
  }

 private:
  struct MetadataColumn {
    const Envelope::Metadata* source;
    ColumnBuffer* column;
    /// In the current message.
    std::string_view json;
  };

  Status Decode(std::string_view message) override {
    // Some converters write a tombstone as JSON's null.
    if (const std::string_view text = Trim(message); text.empty() || text == kNull)
      return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const bool has_content, Open(message));
    if (!has_content) return Status::OK();
    for (const auto& [member, pattern] : envelope_.filters) {
      if (!RE2::FullMatch(TextOf(Member(members_, member)), *pattern)) return Status::OK();
    }
    if (Member(members_, envelope_.operation_member) == kNull) return CheckNotice();
    ARROW_ASSIGN_OR_RAISE(const Envelope::Operation* operation, FindOperation());
    if (operation->images.empty()) return CheckKeepsRows(*operation);
    ARROW_RETURN_NOT_OK(FindMetadata());
    if (envelope_.has_connect_types) FollowSchema();
    if (envelope_.has_row_arrays) return AppendRowArrays(operation->images);
    for (const auto& [kind, member, overrides] : operation->images) {
      ARROW_RETURN_NOT_OK(AppendRow(kind, member, Member(members_, member)));
      // An update that changed no column has no old values.
      const std::string_view old = overrides.empty() ? kNull : Member(members_, overrides);
      if (old != kNull) ARROW_RETURN_NOT_OK(SetFields(overrides, old));
      rows().CloseRow();
    }
    return Status::OK();
  }

  // Returns false for a tombstone. The payload's members follow the outer ones, so that both can
  // be found.
  Result<bool> Open(std::string_view message) {
    ARROW_RETURN_NOT_OK(reader_->Split(message, &members_));
    if (envelope_.payload_member.empty()) return true;
    if (!Has(envelope_.payload_member) && Has(envelope_.operation_member)) {
      return Error("the message has no '{}'; set '{}' = 'false'", envelope_.payload_member,
                   envelope_.payload_option);
    }
    const std::string_view payload = Member(members_, envelope_.payload_member);
    if (payload == kNull && Has(envelope_.payload_member)) return false;
    if (!payload.starts_with('{')) return Missing(envelope_.payload_member);
    ARROW_RETURN_NOT_OK(reader_->Split(payload, &inner_));
    members_.insert(members_.end(), inner_.begin(), inner_.end());
    return true;
  }

  bool Has(std::string_view member) const {
    return std::ranges::count(members_, member, &JsonPart::key) > 0;
  }

  std::string_view TextOf(std::string_view json) {
    const bool is_string = json.starts_with('"');
    return is_string && UnescapeJson(json.substr(1, json.size() - 2), &text_) ? text_ : json;
  }

  static Status Missing(std::string_view member, std::string_view advice = "") {
    return Error("the message has no '{}'{}", member, advice);
  }

  // Accepts a message without an operation if it is one of the producer's own notices.
  Status CheckNotice() {
    for (const auto& members : envelope_.notices) {
      // A heartbeat is only a time, which a change has too.
      const size_t wrapping = envelope_.payload_member.empty() ? 0 : 2;
      if (members.size() == 1 && members_.size() != 1 + wrapping) continue;
      if (std::ranges::all_of(members, [&](auto member) { return Has(member); })) return CheckDdl();
    }
    if (envelope_.payload_option.empty() || !envelope_.payload_member.empty() || !Has("payload")) {
      return Missing(envelope_.operation_member);
    }
    return Missing(envelope_.operation_member,
                   fmt::format(", but a 'payload'; set '{}' = 'true'", envelope_.payload_option));
  }

  Result<const Envelope::Operation*> FindOperation() {
    const std::string_view name = TextOf(Member(members_, envelope_.operation_member));
    const auto found = std::ranges::find(envelope_.operations, name, &Envelope::Operation::name);
    if (found != envelope_.operations.end()) return &*found;
    return Error("unknown '{}' value '{}'", envelope_.operation_member, Excerpt(name, 40));
  }

  Status CheckKeepsRows(const Envelope::Operation& operation) {
    if (!operation.statement.empty()) return UnnamedRowsChanged(operation.statement);
    const std::string_view member = envelope_.ddl_member;
    if (ToUpper(operation.name).ends_with("ALTER") && Member(members_, member) == kNull) {
      return Missing(member);
    }
    return CheckDdl();
  }

  Status CheckDdl() {
    if (envelope_.ddl_member.empty()) return Status::OK();
    const std::string_view sql = TextOf(Member(members_, envelope_.ddl_member));
    return RemovesRows(std::string(sql)) ? UnnamedRowsChanged(Excerpt(sql)) : Status::OK();
  }

  void FollowSchema() {
    constexpr size_t kMostSchemas = 1'000;
    const std::string_view schema = Member(members_, "schema");
    if (schema == current_schema_) return;
    auto known = schemas_.find(schema);
    if (known == schemas_.end()) {
      if (schemas_.size() >= kMostSchemas) schemas_.clear();
      known = schemas_.emplace(schema, FindConnectTypes(schema, rows().type().fields)).first;
    }
    current_schema_ = known->first;
    reader_->UseConnectTypes(known->second);
  }

  Status FindMetadata() {
    for (auto& [source, column, json] : metadata_) {
      json = Member(members_, source->member);
      if (source->inner_member.empty() || json == kNull) continue;
      ARROW_RETURN_NOT_OK(reader_->Split(json, &inner_));
      json = Member(inner_, source->inner_member);
    }
    return Status::OK();
  }

  Status AppendRowArrays(const std::vector<Envelope::Image>& images) {
    const Envelope::Image& first = images.front();
    ARROW_RETURN_NOT_OK(SplitArray(first.member, &inner_));
    old_rows_.clear();
    // An update that changed no column has no old values.
    if (!first.overrides.empty() && Member(members_, first.overrides) != kNull) {
      ARROW_RETURN_NOT_OK(SplitArray(first.overrides, &old_rows_));
    }
    for (size_t i = 0; i < inner_.size(); ++i) {
      for (const auto& [kind, member, overrides] : images) {
        ARROW_RETURN_NOT_OK(AppendRow(kind, member, inner_[i].value));
        if (!overrides.empty() && !old_rows_.empty()) {
          ARROW_RETURN_NOT_OK(
              SetFields(overrides, i < old_rows_.size() ? old_rows_[i].value : kNull));
        }
        rows().CloseRow();
      }
    }
    return Status::OK();
  }

  Status SplitArray(std::string_view member, Parts* elements) {
    const std::string_view json = Member(members_, member);
    if (json.starts_with('[')) return reader_->Split(json, elements);
    return json == kNull ? Missing(member) : Error("'{}' is not an array of rows", member);
  }

  // The caller closes the row.
  Status AppendRow(RowKind kind, std::string_view member, std::string_view json) {
    rows().children().back().Append(kind);
    for (const MetadataColumn& metadata : metadata_) ARROW_RETURN_NOT_OK(AppendMetadata(metadata));
    return SetFields(member, json);
  }

  Status SetFields(std::string_view member, std::string_view json) {
    if (json != kNull) return reader_->ReadFields(json);
    return Missing(member, member == "before" ? envelope_.no_row_advice : "");
  }

  Status AppendMetadata(const MetadataColumn& metadata) {
    const auto& [source, column, json] = metadata;
    if (!column->type().is_timestamp() || json == kNull) return reader_->ReadValue(json, column);
    const std::optional<int64_t> ticks = ParseInteger(TextOf(json));
    if (ticks)
      return AppendStoredTimestamp(EpochTime::FromTicks(*ticks, source->ticks_per_second), column);
    if (ParseField(std::string(TextOf(json)) + "Z", TimestampStandard::kSql, column))
      return Status::OK();
    return bad_fields().Handle(json, column, [] { return ""; });
  }

  Envelope envelope_;
  std::unique_ptr<JsonReader> reader_;
  std::vector<MetadataColumn> metadata_;
  /// The types that each schema gives, by its text.
  std::map<std::string, ConnectTypes, std::less<>> schemas_;
  std::string_view current_schema_;
  // Kept between messages for their capacity.
  Parts members_;
  Parts inner_;
  Parts old_rows_;
  std::string text_;
};

class EnvelopeEncoder final : public RowEncoder {
 public:
  EnvelopeEncoder(const Envelope& envelope, const JsonOptions& options, const Fields& fields)
      : wrappings_(envelope.wrappings), writer_(options, fields), field_count_(fields.size()) {}

  Status AppendRow(const arrow::ArrayVector& columns, int64_t row, std::string* out) override {
    const bool has_kind = columns.size() > field_count_;
    const auto& [before, after] = wrappings_[has_kind ? ValueAt<uint8_t>(*columns.back(), row) : 0];
    out->append(before);
    writer_.AppendRow(columns, row, out);
    out->append(after);
    return Status::OK();
  }

 private:
  std::array<Envelope::Wrapping, 4> wrappings_;
  JsonWriter writer_;
  size_t field_count_;
};

class EnvelopeFormat final : public LineFormat {
 public:
  EnvelopeFormat(std::string name, Envelope envelope, JsonOptions options, const TextCodec* codec)
      : LineFormat(std::move(name), ".json", codec),
        envelope_(std::move(envelope)),
        options_(std::move(options)) {}

  bool is_changelog() const override { return true; }
  bool ignores_errors() const override { return options_.ignore_errors; }

  Fields metadata() const override {
    Fields fields;
    for (const Envelope::Metadata& metadata : envelope_.metadata) fields.push_back(metadata.field);
    return fields;
  }

  Result<std::unique_ptr<MessageDecoder>> MakeDecoder(const Fields& declared,
                                                      const Fields& columns) const override {
    ARROW_RETURN_NOT_OK(CheckJsonTypes(columns));
    return std::make_unique<EnvelopeDecoder>(envelope_, options_, declared, columns);
  }

 private:
  Result<std::unique_ptr<RowEncoder>> MakeRowEncoder(const Fields& declared) const override {
    if (!envelope_.write_refusal.empty()) return Error("{}", envelope_.write_refusal);
    ARROW_RETURN_NOT_OK(CheckJsonTypes(declared));
    return std::make_unique<EnvelopeEncoder>(envelope_, options_, declared);
  }

  Envelope envelope_;
  JsonOptions options_;
};

}  // namespace

Result<std::shared_ptr<const Format>> MakeEnvelopeFormat(const FormatRequest& request,
                                                         Envelope envelope) {
  ARROW_ASSIGN_OR_RAISE(JsonOptions options, JsonOptions::Read(request));
  options.builds_tree = true;
  ARROW_ASSIGN_OR_RAISE(const TextCodec* codec, CodecOfTable(request.table_options));
  return std::make_shared<EnvelopeFormat>(request.name, std::move(envelope), std::move(options),
                                          codec);
}

}  // namespace inlet
