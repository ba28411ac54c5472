#pragma once

#include <optional>
#include <string>

#include "formats/definition.h"
#include "formats/text/field_text.h"

namespace inlet {

struct CsvOptions {
  static OptionList All();
  static Result<CsvOptions> Read(const FormatRequest& request);

  /// Each of these is one character, in UTF-8. The last two are empty if there is none.
  std::string delimiter;
  std::string element_delimiter;
  std::string quote;
  std::string escape;
  std::optional<std::string> null_literal;
  bool allows_comments = false;
  bool ignore_errors = false;
  bool has_header = false;
  FieldStyle style;

  /// These are the options' full names, for messages.
  std::string ignore_errors_name;
  std::string null_literal_name;
  std::string delimiter_name;
  std::string header_name;
};

/// Refuses types that CSV cannot hold: maps, and any nesting past one level.
Status CheckCsvTypes(const Fields& fields);

}  // namespace inlet
