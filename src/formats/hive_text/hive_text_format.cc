#include "formats/hive_text/hive_text_format.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/hive_text/hive_text_codec.h"
#include "formats/text/line_format.h"

namespace inlet {
namespace {

const Option<std::string> kFieldDelimiter(
    {.name = "field.delim",
     .old_names = {"serialization.format"},
     .default_value = "1",
     .help = "The byte between columns: a character, or its number."});
// Hive 1 and 2 misspell the key.
const Option<std::string> kItemDelimiter({.name = "collection.delim",
                                          .old_names = {"colelction.delim"},
                                          .default_value = "2",
                                          .help = "The byte between a collection's items."});
const Option<std::string> kKeyDelimiter({.name = "mapkey.delim",
                                         .default_value = "3",
                                         .help = "The byte between a map's key and value."});
const Option<std::string> kEscapeDelimiter({.name = "escape.delim",
                                            .help = "A byte that takes the next one literally."});
const Option<bool> kEscapeLineBreaks({.name = "serialization.escape.crlf",
                                      .default_value = "false",
                                      .help = "Escape the line breaks in strings."});
const Option<std::string> kNullText({.name = "serialization.null.format",
                                     .default_value = "\\N",
                                     .help = "The text that stands for NULL."});
const Option<bool> kTakesRest({.name = "serialization.last.column.takes.rest",
                               .default_value = "false",
                               .help = "The last column holds the rest of the line."});
const Option<std::string> kEncoding({.name = "serialization.encoding",
                                     .default_value = "UTF-8",
                                     .help = "The character set of the files."});
const Option<bool> kDeepNesting(
    {.name = "hive.serialization.extend.nesting.levels",
     .old_names = {"hive.serialization.extend.additional.nesting.levels"},
     .default_value = "false",
     .help = "Allow 24 levels of nesting, and not 8."});
const Option<int64_t> kHeaderLines({.name = "skip.header.line.count",
                                    .default_value = "0",
                                    .help = "Lines at the start of each file that are not data."});

constexpr std::string_view kDeepSeparators =
    "\4\5\6\7\10\13\16\17\20\21\22\23\24\25\26\27\30\31\32\34\35";
constexpr size_t kUsualLevels = 8;

// Hive takes a number for the byte that it names.
char ToByte(const std::string& text, char otherwise) {
  const std::optional<int64_t> number = ParseInteger(text);
  if (number && std::in_range<int8_t>(*number)) return static_cast<char>(*number);
  return text.empty() ? otherwise : text.front();
}

// How many separators a value takes.
size_t Levels(const Type& type) {
  if (!type.is_nested()) return 0;
  size_t inner = 0;
  for (const Field& field : type.fields) inner = std::max(inner, Levels(field.type));
  return inner + (type.id == TypeId::kRow || type.id == TypeId::kArray ? 1 : 2);
}

class HiveTextFormat final : public LineFormat {
 public:
  HiveTextFormat(HiveTextLayout layout, std::string encoding, const TextCodec* codec,
                 int64_t header_lines)
      : LineFormat("hive-text", ".txt", codec, {.header_lines = header_lines}),
        layout_(std::move(layout)),
        encoding_(std::move(encoding)) {}

  Result<std::unique_ptr<MessageDecoder>> MakeDecoder(const Fields& declared,
                                                      const Fields& columns) const override {
    ARROW_RETURN_NOT_OK(CheckNesting(declared));
    ARROW_ASSIGN_OR_RAISE(Charset charset, Charset::Find(encoding_));
    return MakeHiveTextDecoder(layout_, std::move(charset), declared, columns);
  }

  bool MayRefuse(const arrow::RecordBatch& rows, const Fields&) const override {
    return MaySplitHiveText(layout_, rows);
  }

 private:
  Result<std::unique_ptr<RowEncoder>> MakeRowEncoder(const Fields& declared) const override {
    ARROW_RETURN_NOT_OK(CheckNesting(declared));
    ARROW_ASSIGN_OR_RAISE(Charset charset, Charset::Find(encoding_));
    return MakeHiveTextEncoder(layout_, std::move(charset), declared);
  }

  Status CheckNesting(const Fields& fields) const {
    const size_t limit = layout_.separators.size();
    for (const auto& [name, type] : fields) {
      if (Levels(type) < limit) continue;
      return Error("column '{}' nests deeper than the {} levels of Hive's text; {}use PARQUET",
                   name, limit,
                   limit == kUsualLevels ? "set '" + kDeepNesting.name + "' = 'true', or " : "");
    }
    return Status::OK();
  }

  HiveTextLayout layout_;
  std::string encoding_;
};

Status RefuseUnsupported(const Properties& options) {
  static const std::pair<std::string_view, std::string_view> kOnlyValues[] = {
      {"line.delim", "\n"},
      {"textinputformat.record.delimiter", "\n"},
      {"skip.footer.line.count", "0"},
      {"timestamp.formats", ""},
      {"hive.lazysimple.extended_boolean_literal", "false"},
      {"hive.serialization.decode.binary.as.base64", "true"}};
  for (const auto& [key, only_value] : kOnlyValues) {
    const auto entry = options.entries().find(key);
    if (entry == options.entries().end()) continue;
    const std::string& value = entry->second.value;
    if (EqualsIgnoreCase(value, only_value) || (key == "line.delim" && value == "10")) continue;
    return ErrorAt(entry->second.key_span, "'{}' = '{}' is not supported", key, Excerpt(value));
  }
  return Status::OK();
}

Result<HiveTextLayout> ReadLayout(const Properties& options) {
  HiveTextLayout layout;
  for (const auto* option : {&kFieldDelimiter, &kItemDelimiter, &kKeyDelimiter}) {
    ARROW_ASSIGN_OR_RAISE(const std::string text, options.Get(*option));
    layout.separators += ToByte(text, static_cast<char>(layout.separators.size() + 1));
  }
  layout.separators += kDeepSeparators;
  ARROW_ASSIGN_OR_RAISE(const bool deep, options.Get(kDeepNesting));
  if (!deep) layout.separators.resize(kUsualLevels);
  ARROW_ASSIGN_OR_RAISE(const auto escape, options.Find(kEscapeDelimiter));
  if (escape) layout.escape = ToByte(*escape, '\\');
  ARROW_ASSIGN_OR_RAISE(layout.escapes_line_breaks, options.Get(kEscapeLineBreaks));
  layout.escapes_line_breaks &= escape.has_value();
  ARROW_ASSIGN_OR_RAISE(layout.null_text, options.Get(kNullText));
  ARROW_ASSIGN_OR_RAISE(layout.last_column_takes_rest, options.Get(kTakesRest));
  return layout;
}

Result<std::shared_ptr<const Format>> MakeHiveText(const FormatRequest& request) {
  const Properties& options = request.options;
  ARROW_RETURN_NOT_OK(RefuseUnsupported(options));
  ARROW_ASSIGN_OR_RAISE(HiveTextLayout layout, ReadLayout(options));
  ARROW_ASSIGN_OR_RAISE(std::string encoding, options.Get(kEncoding));
  ARROW_ASSIGN_OR_RAISE(Charset charset,
                        Locate(Charset::Find(encoding), options.SpanOf(kEncoding)));
  if (!charset.has_plain_line_ends()) {
    return ErrorAt(options.SpanOf(kEncoding),
                   "lines of {} are not supported; convert the files to UTF-8", encoding);
  }
  ARROW_ASSIGN_OR_RAISE(const int64_t header_lines, options.Get(kHeaderLines));
  ARROW_ASSIGN_OR_RAISE(const TextCodec* codec, CodecOfTable(request.table_options));
  return std::make_shared<HiveTextFormat>(std::move(layout), std::move(encoding), codec,
                                          header_lines);
}

}  // namespace

FormatDefinition DefineHiveTextFormat() {
  return {.info = {"hive-text",
                   "Hive's delimited text. In a Hive table the options have no prefix.",
                   {&kFieldDelimiter, &kItemDelimiter, &kKeyDelimiter, &kEscapeDelimiter,
                    &kEscapeLineBreaks, &kNullText, &kTakesRest, &kEncoding, &kDeepNesting,
                    &kHeaderLines}},
          .unknown_keys = FormatDefinition::UnknownKeys::kIgnore,
          .make = MakeHiveText};
}

}  // namespace inlet
