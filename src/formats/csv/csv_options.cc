#include "formats/csv/csv_options.h"

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "types/json_tokens.h"

namespace inlet {
namespace {

const Option<std::string> kDelimiter(
    {.name = "field-delimiter",
     .default_value = ",",
     .help = "The character between fields. Java's escapes work, such as \\t and \\u0001."});
const Option<std::string> kQuote({.name = "quote-character",
                                  .default_value = "\"",
                                  .help = "The character around a field."});
const Option<bool> kNoQuotes({.name = "disable-quote-character",
                              .default_value = "false",
                              .help = "Treat quotes as any other character."});
const Option<bool> kComments({.name = "allow-comments",
                              .default_value = "false",
                              .help = "Skip lines that start with #."});
const Option<bool> kIgnoreErrors(
    {.name = "ignore-parse-errors",
     .default_value = "false",
     .help = "Read a bad or missing field as NULL and skip a bad line, instead of failing."});
const Option<std::string> kElementDelimiter(
    {.name = "array-element-delimiter",
     .default_value = ";",
     .help = "The character between the parts of an ARRAY or ROW."});
const Option<std::string> kEscape({.name = "escape-character",
                                   .help = "A character that takes the next one literally."});
const Option<std::string> kNullLiteral({.name = "null-literal",
                                        .help = "The text that stands for NULL."});
const Option<bool> kScientific({.name = "write-bigdecimal-in-scientific-notation",
                                .default_value = "true",
                                .help = "Write 1E+5, not 100000."});
const Option<bool> kHeader({.name = "ignore-first-line",
                            .default_value = "false",
                            .help = "Skip the first line of each file that is read."});
const Option<std::string> kLineDelimiter(
    {.name = "line-delimiter",
     .help = "From Flink 1.11. Only a line break is accepted, and has no effect."});

// Java's escapes are JSON's and octal ones. A lone backslash stands for itself.
std::string UnescapeJava(const std::string& text) {
  if (text.size() < 2 || text[0] != '\\') return text;
  if (text.size() <= 4 && text.find_first_not_of("01234567", 1) == std::string::npos) {
    if (const int code = std::stoi(text.substr(1), nullptr, 8); code < 0x80) {
      return std::string(1, static_cast<char>(code));
    }
  }
  std::string plain;
  return UnescapeJson(text, &plain) ? plain : text.substr(1);
}

// "" if the option has no value.
Result<std::string> ReadCharacter(const FormatRequest& request, const Option<std::string>& option) {
  ARROW_ASSIGN_OR_RAISE(const auto written, request.options.Find(option));
  if (!written) return "";
  std::string text = &option == &kDelimiter ? UnescapeJava(*written) : *written;
  // One UTF-16 unit, as in Java.
  const int64_t characters = std::ssize(text) - std::ranges::count_if(text, IsContinuationByte);
  if (text.size() <= 3 && characters == 1) return text;
  return ErrorAt(request.options.SpanOf(option), "option '{}{}' must be one character, not '{}'",
                 request.prefix, option.name, Excerpt(*written));
}

Status CheckLineDelimiter(const FormatRequest& request) {
  const std::string text = UnescapeJava(request.options.GetText(kLineDelimiter.name).value_or(""));
  if (text.find_first_not_of("\r\n") == std::string::npos) return Status::OK();
  return ErrorAt(request.options.SpanOf(kLineDelimiter),
                 "'{}{}' other than a line break is not supported", request.prefix,
                 kLineDelimiter.name);
}

}  // namespace

OptionList CsvOptions::All() {
  return {&kDelimiter, &kQuote,       &kNoQuotes,   &kComments, &kIgnoreErrors, &kElementDelimiter,
          &kEscape,    &kNullLiteral, &kScientific, &kHeader,   &kLineDelimiter};
}

Result<CsvOptions> CsvOptions::Read(const FormatRequest& request) {
  const Properties& options = request.options;
  CsvOptions result{.ignore_errors_name = request.prefix + kIgnoreErrors.name,
                    .null_literal_name = request.prefix + kNullLiteral.name,
                    .delimiter_name = request.prefix + kDelimiter.name,
                    .header_name = request.prefix + kHeader.name};
  ARROW_ASSIGN_OR_RAISE(result.has_header, options.Get(kHeader));
  ARROW_RETURN_NOT_OK(CheckLineDelimiter(request));
  ARROW_ASSIGN_OR_RAISE(result.delimiter, ReadCharacter(request, kDelimiter));
  ARROW_ASSIGN_OR_RAISE(result.element_delimiter, ReadCharacter(request, kElementDelimiter));
  ARROW_ASSIGN_OR_RAISE(result.quote, ReadCharacter(request, kQuote));
  ARROW_ASSIGN_OR_RAISE(result.escape, ReadCharacter(request, kEscape));
  ARROW_ASSIGN_OR_RAISE(result.null_literal, options.Find(kNullLiteral));
  ARROW_ASSIGN_OR_RAISE(result.allows_comments, options.Get(kComments));
  ARROW_ASSIGN_OR_RAISE(result.ignore_errors, options.Get(kIgnoreErrors));
  ARROW_ASSIGN_OR_RAISE(const bool scientific, options.Get(kScientific));
  if (!scientific) result.style.decimals = DecimalStyle::kPlain;
  ARROW_ASSIGN_OR_RAISE(const bool no_quotes, options.Get(kNoQuotes));
  if (no_quotes && options.FindEntry(kQuote) != nullptr) {
    return ErrorAt(options.SpanOf(kQuote), "'{0}{1}' has no use with '{0}{2}' = 'true'; remove one",
                   request.prefix, kQuote.name, kNoQuotes.name);
  }
  if (no_quotes) result.quote.clear();
  return result;
}

Status CheckCsvTypes(const Fields& fields) {
  for (const auto& [name, type] : fields) {
    if (type.id == TypeId::kMap || type.id == TypeId::kMultiset ||
        std::ranges::any_of(type.fields, &Type::is_nested, &Field::type)) {
      return Error("field '{}': CSV cannot hold {}, only an ARRAY or ROW of plain values; use JSON",
                   name, type.ToString());
    }
  }
  return Status::OK();
}

}  // namespace inlet
