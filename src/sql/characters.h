#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace inlet::sql {

struct Character {
  /// The code is negative for a byte that is not UTF-8, and at the end of the text.
  int32_t code = -1;
  size_t bytes = 0;
};

Character FirstCharacter(std::string_view text);
/// Returns where the text stops being UTF-8, if it does.
std::optional<size_t> FindInvalidUtf8(std::string_view text);
/// Appends a code point, or returns false for a number that is no character.
bool AppendCharacter(int32_t code, std::string& text);

/// Returns whether it is white space, including what web pages and editors leave in a script:
/// no-break, ideographic and zero-width spaces, and the byte-order mark.
bool IsSpace(int32_t code);
bool IsDigit(int32_t code);
/// Returns whether it is a letter of any alphabet, a digit, `_` or `$`.
bool IsWordPart(int32_t code);

/// Returns the error for a character that starts no token. It names look-alikes of SQL's
/// punctuation.
std::string DescribeStrayCharacter(int32_t code);

/// Fails, pointing at the byte, if the script is not UTF-8.
Status CheckEncoding(const std::shared_ptr<const Script>& script);

}  // namespace inlet::sql
