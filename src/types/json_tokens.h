// These read and write JSON's tokens as Jackson does, which Flink uses.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inlet {

enum class JsonToken { kInvalid, kNull, kBoolean, kInteger, kFraction, kString, kObject, kArray };

/// Returns the kind of a token that is not a string, `{` or `[`.
JsonToken ClassifyJsonAtom(std::string_view token);

/// Replaces `out` with what the inside of a string means, or returns false for a bad escape.
/// Half a surrogate pair gives `?`, as when Java encodes one.
bool UnescapeJson(std::string_view escaped, std::string* out);

/// Appends the text in quotes.
void AppendJsonString(std::string_view text, std::string* out);

/// Returns the object or array that the text starts with, if its brackets close; else all the text.
std::string_view FirstJsonValue(std::string_view text);

/// Returns nothing unless a key occurs twice. Then returns, for each distinct key in order of first
/// occurrence, the index of its last occurrence, which is the one that counts.
std::vector<size_t> ResolveRepeatedKeys(std::span<const std::string_view> keys);

}  // namespace inlet
