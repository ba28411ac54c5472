#pragma once

#include <array>
#include <string>
#include <string_view>

#include "formats/csv/csv_options.h"

namespace inlet {

/// Cuts text into fields as Jackson does, which Flink uses. One thread.
class CsvScanner {
 public:
  explicit CsvScanner(const CsvOptions& options);

  void Start(std::string_view text) { rest_ = text; }
  /// Passes comments and blanks, if comments are allowed. False if no text is left.
  bool StartRecord();
  /// Without its quotes and escapes, and valid until the next call.
  std::string_view NextField();

  /// Whether the last field was followed by a delimiter.
  bool has_field() const { return has_field_; }
  /// What is wrong with the record so far, or "".
  std::string_view fault() const { return fault_; }

  /// As LineRules::find_record_end.
  size_t FindRecordEnd(std::string_view text, char line_end);

 private:
  bool Take(std::string_view mark);
  std::string_view TakePlainText();
  bool TakeFieldEnd();
  bool TakeEscape();
  void TakeQuotedText();

  CsvOptions options_;
  /// The first bytes of the characters that mean something.
  std::array<bool, 256> is_special_ = {};
  std::string_view rest_;
  std::string field_;
  bool has_field_ = false;
  /// Whether the text ended before the record's line did.
  bool ran_out_ = false;
  std::string_view fault_;
};

}  // namespace inlet
