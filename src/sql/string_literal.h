#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/status.h"

namespace inlet::sql {

// Each takes what stood between the quotes.

/// Decodes Hive's `\t`, `\001` and `\u0001`.
Result<std::string> DecodeHiveEscapes(std::string_view text);
/// Decodes `U&'\0009'` and `U&'\+01F600'`.
Result<std::string> DecodeUnicodeEscapes(std::string_view text, char escape);
/// Decodes `X'4142'`.
Result<std::string> DecodeHex(std::string_view text);

/// Replaces each `${NAME}` whose name is given. Values are not searched again.
Result<std::string> ReplaceVariables(std::string_view text,
                                     const std::map<std::string, std::string>& variables);

}  // namespace inlet::sql
