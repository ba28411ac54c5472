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

/// Splits the text and keeps empty pieces, so empty text gives one.
std::vector<std::string> SplitText(std::string_view text, char separator);

/// Returns the items of a comma-separated setting, trimmed, without empty ones.
std::vector<std::string> SplitList(std::string_view text);

/// Parses the whole text as a decimal integer, with an optional sign.
std::optional<int64_t> ParseInteger(std::string_view text);

/// Returns "; did you mean 'x'?" for the candidate nearest to `name`, or "" if none is near.
std::string DidYouMean(std::string_view name, const std::vector<std::string>& candidates);

/// Returns the start of a user's data, safe to print on one line: valid UTF-8 with no control
/// characters.
std::string Excerpt(std::string_view bytes, size_t max_bytes = 120);

/// Returns how many columns of a terminal the text takes.
int DisplayWidth(std::string_view text);

/// Returns a count with its noun: "1 row", "1,500 rows".
std::string Count(int64_t count, std::string_view noun);

/// Returns whether the value of the option with this key must never be printed.
bool IsSecretKey(std::string_view key);

}  // namespace inlet
