#include "formats/csv/csv_format.h"

#include <arrow/array.h>

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "formats/csv/csv_decoder.h"
#include "formats/csv/csv_scanner.h"
#include "formats/text/field_text.h"
#include "formats/text/line_format.h"

namespace inlet {
namespace {

class CsvEncoder final : public RowEncoder {
 public:
  CsvEncoder(CsvOptions options, Fields fields)
      : options_(std::move(options)),
        fields_(std::move(fields)),
        null_text_(options_.null_literal.value_or("")),
        highest_mark_(std::max(options_.delimiter, options_.quote)),
        checked_escape_(options_.escape.empty() ? "\\" : options_.escape) {}

  Status AppendRow(const arrow::ArrayVector& columns, int64_t row, std::string* out) override {
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (i > 0) out->append(options_.delimiter);
      const Type& type = fields_[i].type;
      text_.clear();
      Print(*columns[i], row, type);
      const bool is_bare = columns[i]->IsNull(row) || type.id == TypeId::kBoolean ||
                           (type.is_numeric() && type.id != TypeId::kDecimal);
      if (is_bare || !NeedsQuotes()) {
        out->append(text_);
      } else {
        AppendQuoted(out);
      }
    }
    return Status::OK();
  }

 private:
  void Print(const arrow::Array& values, int64_t row, const Type& type) {
    if (values.IsNull(row)) {
      text_.append(null_text_);
    } else if (type.id == TypeId::kRow) {
      for (int i = 0; i < std::ssize(type.fields); ++i) {
        if (i > 0) text_.append(options_.element_delimiter);
        Print(ChildArray(values, i), row, ChildType(type, i));
      }
    } else if (type.id == TypeId::kArray) {
      const auto elements = ElementsAt(values, row);
      for (const int32_t element : elements) {
        if (element != elements.front()) text_.append(options_.element_delimiter);
        Print(ChildArray(values, 0), element, ChildType(type, 0));
      }
    } else {
      PrintField(values, row, type, options_.style, &text_);
    }
  }

  // Jackson's loose test: a long text, or one with any character up to the highest mark.
  bool NeedsQuotes() const {
    constexpr int kLongestChecked = 24;
    if (options_.quote.empty()) return false;
    int utf16_units = 0;
    for (std::string_view rest = text_; !rest.empty(); rest.remove_prefix(1)) {
      const auto byte = static_cast<uint8_t>(rest.front());
      if (IsContinuationByte(rest.front())) continue;
      utf16_units += byte >= 0xF0 ? 2 : 1;
      const bool is_low = byte <= static_cast<uint8_t>(highest_mark_[0]) &&
                          rest.substr(0, highest_mark_.size()) <= highest_mark_;
      if (utf16_units > kLongestChecked || is_low || StartsWithMark(rest, checked_escape_))
        return true;
    }
    return false;
  }

  static bool StartsWithMark(std::string_view text, std::string_view mark) {
    return !mark.empty() && text[0] == mark[0] && text.starts_with(mark);
  }

  void AppendQuoted(std::string* out) const {
    out->append(options_.quote);
    std::string_view rest = text_;
    const size_t plain =
        std::min({rest.size(), rest.find(options_.quote),
                  options_.escape.empty() ? rest.npos : rest.find(options_.escape)});
    out->append(rest.substr(0, plain));
    for (rest.remove_prefix(plain); !rest.empty(); rest.remove_prefix(1)) {
      if (StartsWithMark(rest, options_.quote)) {
        out->append(options_.quote);
      } else if (StartsWithMark(rest, options_.escape)) {
        out->append(options_.escape);
      }
      out->push_back(rest.front());
    }
    out->append(options_.quote);
  }

  CsvOptions options_;
  Fields fields_;
  std::string null_text_;
  std::string highest_mark_;
  std::string checked_escape_;
  std::string text_;
};

LineRules RulesOf(const CsvOptions& options) {
  const int64_t header_lines = options.has_header ? 1 : 0;
  if (options.quote.empty() && options.escape.empty()) return {.header_lines = header_lines};
  // Each reader has its own copy of the rules, and so of the scanner.
  return {.find_record_end =
              [scanner = CsvScanner(options)](std::string_view text, char line_end) mutable {
                return scanner.FindRecordEnd(text, line_end);
              },
          .header_lines = header_lines};
}

class CsvFormat final : public LineFormat {
 public:
  CsvFormat(CsvOptions options, const TextCodec* codec)
      : LineFormat("csv", ".csv", codec, RulesOf(options)), options_(std::move(options)) {}

  bool ignores_errors() const override { return options_.ignore_errors; }

  Result<std::unique_ptr<MessageDecoder>> MakeDecoder(const Fields& declared,
                                                      const Fields& columns) const override {
    ARROW_RETURN_NOT_OK(CheckCsvTypes(declared));
    return MakeCsvDecoder(options_, declared, columns, CsvInput::kMessages);
  }

 private:
  Result<std::unique_ptr<MessageDecoder>> MakeLineDecoder(const Fields& declared,
                                                          const Fields& columns) const override {
    ARROW_RETURN_NOT_OK(CheckCsvTypes(declared));
    return MakeCsvDecoder(options_, declared, columns, CsvInput::kLines);
  }

  Result<std::unique_ptr<RowEncoder>> MakeRowEncoder(const Fields& declared) const override {
    ARROW_RETURN_NOT_OK(CheckCsvTypes(declared));
    return std::make_unique<CsvEncoder>(options_, declared);
  }

  CsvOptions options_;
};

Result<std::shared_ptr<const Format>> MakeCsv(const FormatRequest& request) {
  ARROW_ASSIGN_OR_RAISE(CsvOptions options, CsvOptions::Read(request));
  ARROW_ASSIGN_OR_RAISE(const TextCodec* codec, CodecOfTable(request.table_options));
  return std::make_shared<CsvFormat>(std::move(options), codec);
}

}  // namespace

FormatDefinition DefineCsvFormat() {
  return {.info = {"csv", "Delimited fields, by position.", CsvOptions::All()}, .make = MakeCsv};
}

}  // namespace inlet
