#include "formats/csv/csv_decoder.h"

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "formats/csv/csv_scanner.h"
#include "formats/rows/row_decoder.h"
#include "formats/text/field_text.h"

namespace inlet {
namespace {

// Where Flink's CSV differs from its JSON.
bool ParseCsvField(std::string_view text, ColumnBuffer* column) {
  switch (column->type().id) {
    case TypeId::kDate:
      return ParseLenientDate(text, column);
    case TypeId::kTime:
      return !text.starts_with("24") &&
             ParseField(text.size() == 5 ? std::string(text) + ":00" : std::string(text),
                        TimestampStandard::kSql, column);
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      return ParseField(Trim(text), TimestampStandard::kSql, column);
    case TypeId::kDecimal:
      if (Trim(text).size() != text.size()) return false;
      [[fallthrough]];
    default:
      return ParseField(text, TimestampStandard::kSql, column);
  }
}

class CsvDecoder final : public RowDecoder {
 public:
  CsvDecoder(const CsvOptions& options, const Fields& declared, const Fields& columns,
             CsvInput input)
      : RowDecoder(columns, BadFields(options.ignore_errors, options.ignore_errors_name)),
        options_(options),
        input_(input),
        scanner_(options) {
    for (const Field& field : declared) targets_.push_back(FindColumn(field.name));
  }

 private:
  Status Decode(std::string_view text) override {
    if (!IsValidUtf8(text)) return Error("the CSV is not UTF-8; save it as UTF-8");
    if (input_ == CsvInput::kMessages && text.starts_with("\uFEFF")) text.remove_prefix(3);
    // Flink reads a blank line as one empty field, which is kept wherever Flink accepts it.
    const bool keeps_blanks =
        input_ == CsvInput::kLines && (options_.ignore_errors || targets_.size() == 1);
    if (!keeps_blanks && targets_.size() > 1 && text.find_first_not_of(' ') == text.npos) {
      return Status::OK();
    }
    text_ = text;
    scanner_.Start(text);
    if (!scanner_.StartRecord() && (options_.allows_comments || !keeps_blanks)) return Status::OK();
    do {
      ARROW_RETURN_NOT_OK(ReadRecord());
    } while (input_ == CsvInput::kLines && scanner_.StartRecord());
    return Status::OK();
  }

  Status ReadRecord() {
    size_t count = 0;
    // A bad field is reported last, as a wrong delimiter or count of fields is the likelier cause.
    Status fields;
    for (; scanner_.has_field(); ++count) {
      const std::string_view field = scanner_.NextField();
      if (!scanner_.fault().empty()) return Error("malformed CSV: {}", scanner_.fault());
      if (count < targets_.size()) {
        if (targets_[count] != nullptr && fields.ok()) fields = ReadField(field, targets_[count]);
      } else if (scanner_.has_field() || !Trim(field).empty()) {
        return Error("the record has more than the table's {}; declare a column for each",
                     Count(std::ssize(targets_), "field"));
      }
    }
    // As in Flink, it is the columns that are read that count.
    const size_t needed = fields.ok() ? rows().children().size() : targets_.size();
    if (count < needed && !options_.ignore_errors) return TooFewFields(count);
    ARROW_RETURN_NOT_OK(fields);
    rows().CloseRow();
    return Status::OK();
  }

  Status TooFewFields(size_t count) const {
    for (const std::string_view other : {"\t", ";", "|", ",", "\x01"}) {
      if (other == options_.delimiter ||
          std::ranges::count(text_, other[0]) + 1 != std::ssize(targets_))
        continue;
      return Error("the record has another delimiter; set '{}' = '{}'", options_.delimiter_name,
                   other == "\t"     ? "\\t"
                   : other == "\x01" ? "\\u0001"
                                     : other);
    }
    return Error("the record has {} and the table {}; check '{}', or set '{}' = 'true' for NULLs",
                 Count(static_cast<int64_t>(count), "field"), targets_.size(),
                 options_.delimiter_name, options_.ignore_errors_name);
  }

  Status ReadField(std::string_view text, ColumnBuffer* column) {
    if (!column->type().is_nested()) return ReadValue(text, column);
    std::vector<ColumnBuffer>& children = column->children();
    const bool is_row = column->type().id == TypeId::kRow;
    const std::string_view delimiter = options_.element_delimiter;
    size_t count = 0;
    size_t start = Trim(text).empty() && text.find(delimiter) == text.npos ? text.size() + 1 : 0;
    for (; start <= text.size() && (!is_row || count < children.size()); ++count) {
      const size_t end = std::min(text.find(delimiter, start), text.size());
      ARROW_RETURN_NOT_OK(
          ReadValue(text.substr(start, end - start), &children[is_row ? count : 0]));
      start = end + delimiter.size();
    }
    if (!is_row) {
      column->CloseCollection();
    } else if (count == 0) {
      column->AppendNull();
    } else if (count < children.size() && !options_.ignore_errors) {
      return Error("field '{}': '{}' has {} of the ROW's {} fields; '{}' = 'true' reads NULLs",
                   column->path(), Excerpt(text, 60), count, children.size(),
                   options_.ignore_errors_name);
    } else {
      column->CloseRow();
    }
    return Status::OK();
  }

  Status ReadValue(std::string_view text, ColumnBuffer* column) {
    if (text == options_.null_literal) {
      column->AppendNull();
      return Status::OK();
    }
    if (ParseCsvField(text, column)) return Status::OK();
    return bad_fields().HandleText(text, column, [&] {
      if (text.empty() || text == "\\N" || EqualsIgnoreCase(text, "null")) {
        return fmt::format("'{}' = '{}' reads it as NULL", options_.null_literal_name, text);
      }
      if (text == column->path()) {
        return input_ == CsvInput::kMessages || options_.has_header
                   ? std::string("a header line is read as data")
                   : fmt::format("a header line is read as data; set '{}' = 'true'",
                                 options_.header_name);
      }
      return AdviseOnField(text, column->type(), TimestampStandard::kSql, "");
    });
  }

  CsvOptions options_;
  CsvInput input_;
  CsvScanner scanner_;
  /// The text that is being decoded.
  std::string_view text_;
  /// By position; null for a field that is not wanted.
  std::vector<ColumnBuffer*> targets_;
};

}  // namespace

std::unique_ptr<MessageDecoder> MakeCsvDecoder(const CsvOptions& options, const Fields& declared,
                                               const Fields& columns, CsvInput input) {
  return std::make_unique<CsvDecoder>(options, declared, columns, input);
}

}  // namespace inlet
