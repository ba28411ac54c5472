#include "formats/csv/csv_scanner.h"

#include <algorithm>
#include <cstdint>

namespace inlet {

CsvScanner::CsvScanner(const CsvOptions& options) : options_(options) {
  is_special_['\r'] = is_special_['\n'] = true;
  for (const std::string* mark : {&options.delimiter, &options.quote, &options.escape}) {
    if (!mark->empty()) is_special_[static_cast<uint8_t>(mark->front())] = true;
  }
}

bool CsvScanner::StartRecord() {
  while (options_.allows_comments) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \r\n"), rest_.size()));
    if (!rest_.starts_with('#')) break;
    rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
  }
  fault_ = "";
  has_field_ = true;
  return !rest_.empty();
}

std::string_view CsvScanner::NextField() {
  field_.clear();
  if (Take(options_.quote)) {
    TakeQuotedText();
    while (!TakeFieldEnd()) {
      if (static_cast<uint8_t>(rest_.front()) > ' ') fault_ = "text follows a closing quote";
      rest_.remove_prefix(1);
    }
    return field_;
  }
  while (true) {
    const std::string_view text = TakePlainText();
    if (TakeFieldEnd()) return field_.empty() ? text : std::string_view(field_.append(text));
    field_.append(text);
    if (TakeEscape()) continue;
    field_.push_back(rest_.front());
    rest_.remove_prefix(1);
  }
}

size_t CsvScanner::FindRecordEnd(std::string_view text, char line_end) {
  const size_t first_end = text.find(line_end);
  const std::string_view line = text.substr(0, first_end);
  const auto has = [&](std::string_view mark) {
    return !mark.empty() && line.find(mark) != std::string_view::npos;
  };
  if (!has(options_.quote) && !has(options_.escape)) return first_end;
  // A comment ends with its line, whatever quotes it holds.
  Start(line);
  if (!StartRecord()) return first_end;
  Start(text);
  do {
    StartRecord();
    while (has_field_) NextField();
    if (ran_out_) return std::string_view::npos;
  } while (rest_.data()[-1] != line_end);
  return text.size() - rest_.size() - 1;
}

bool CsvScanner::Take(std::string_view mark) {
  if (mark.empty() || !rest_.starts_with(mark)) return false;
  rest_.remove_prefix(mark.size());
  return true;
}

std::string_view CsvScanner::TakePlainText() {
  size_t size = 0;
  while (size < rest_.size() && !is_special_[static_cast<uint8_t>(rest_[size])]) ++size;
  const std::string_view text = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return text;
}

bool CsvScanner::TakeFieldEnd() {
  if (Take(options_.delimiter)) return true;
  ran_out_ = rest_.empty();
  has_field_ = !(ran_out_ || Take("\r\n") || Take("\n") || Take("\r"));
  return !has_field_;
}

bool CsvScanner::TakeEscape() {
  static constexpr std::string_view kLetters = "0nrt";
  if (!Take(options_.escape)) return false;
  if (rest_.empty()) {
    fault_ = "it ends with the escape character";
    return true;
  }
  const size_t letter = kLetters.find(rest_.front());
  field_.push_back(letter == std::string_view::npos ? rest_.front() : "\0\n\r\t"[letter]);
  rest_.remove_prefix(1);
  return true;
}

void CsvScanner::TakeQuotedText() {
  while (true) {
    field_.append(TakePlainText());
    if (rest_.empty()) {
      fault_ = "a quote is never closed";
      return;
    }
    if (Take(options_.quote)) {
      if (!Take(options_.quote)) return;
      field_.append(options_.quote);
    } else if (!TakeEscape()) {
      field_.push_back(rest_.front());
      rest_.remove_prefix(1);
    }
  }
}

}  // namespace inlet
