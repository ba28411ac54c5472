#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace inlet::sql {

struct Character {
  /// Negative for a byte that is not UTF-8, and at the end of the text.
  int32_t code = -1;
  size_t bytes = 0;
};

Character FirstCharacter(std::string_view text);
/// Where the text stops being UTF-8, if it does.
std::optional<size_t> FindInvalidUtf8(std::string_view text);
/// False for a number that is no character.
bool AppendCharacter(int32_t code, std::string& text);

/// Includes what web pages and editors leave in a script: no-break, ideographic and zero-width
/// spaces, and the byte-order mark.
bool IsSpace(int32_t code);
bool IsDigit(int32_t code);
/// Letters of any alphabet, digits, `_` and `$`.
bool IsWordPart(int32_t code);

/// The error for a character that starts no token. It names look-alikes of SQL's punctuation.
std::string DescribeStrayCharacter(int32_t code);

/// Fails, at the place, if the script is not UTF-8.
Status CheckEncoding(const std::shared_ptr<const Script>& script);

}  // namespace inlet::sql
