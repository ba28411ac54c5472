#pragma once

#include <string>

namespace inlet {

/// Returns the text as one field of RFC 4180 CSV, in quotes only if it needs them.
inline std::string CsvField(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string field = "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

}  // namespace inlet
