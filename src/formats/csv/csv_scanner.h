#pragma once

#include <array>
#include <string>
#include <string_view>

#include "formats/csv/csv_options.h"

namespace inlet {

/// A CsvScanner cuts text into fields as Jackson does, which Flink uses. It is not thread-safe.
class CsvScanner {
 public:
  explicit CsvScanner(const CsvOptions& options);

  void Start(std::string_view text) { rest_ = text; }
  /// Skips comments and blanks, if comments are allowed. Returns false if no text is left.
  bool StartRecord();
  /// Returns the next field without its quotes and escapes. It is valid until the next call.
  std::string_view NextField();

  /// Returns whether the last field was followed by a delimiter.
  bool has_field() const { return has_field_; }
  /// Returns what is wrong with the record so far, or "".
  std::string_view fault() const { return fault_; }

  /// Implements LineRules::find_record_end.
  size_t FindRecordEnd(std::string_view text, char line_end);

 private:
  bool Take(std::string_view mark);
  std::string_view TakePlainText();
  bool TakeFieldEnd();
  bool TakeEscape();
  void TakeQuotedText();

  CsvOptions options_;
  /// This marks the first bytes of the characters that have a meaning in CSV.
  std::array<bool, 256> is_special_ = {};
  std::string_view rest_;
  std::string field_;
  bool has_field_ = false;
  /// Whether the text ended before the record's line did.
  bool ran_out_ = false;
  std::string_view fault_;
};

}  // namespace inlet
