#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inlet {

/// These treat only ASCII letters and white space specially.
std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
bool EqualsIgnoreCase(std::string_view left, std::string_view right);
std::string_view Trim(std::string_view text);

/// Keeps empty pieces; empty text gives one.
std::vector<std::string> SplitText(std::string_view text, char separator);

/// The whole text as a decimal integer, with an optional sign.
std::optional<int64_t> ParseInteger(std::string_view text);

/// "; did you mean 'x'?" for the candidate nearest to `name`, or "" if none is near.
std::string DidYouMean(std::string_view name, const std::vector<std::string>& candidates);

/// The start of a user's data, safe to print on one line: valid UTF-8 with no control characters.
std::string Excerpt(std::string_view bytes, size_t max_bytes = 120);

/// Whether a byte of UTF-8 belongs to the character that an earlier byte began.
inline bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

/// How many columns of a terminal the text takes.
int DisplayWidth(std::string_view text);

/// "1 row", "1,500 rows".
std::string Count(int64_t count, std::string_view noun);

/// Whether an option's value must never be printed.
bool IsSecretKey(std::string_view key);

}  // namespace inlet
