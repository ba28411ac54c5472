// JSON's tokens, with the meaning that they have to Jackson, which Flink uses.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inlet {

enum class JsonToken { kInvalid, kNull, kBoolean, kInteger, kFraction, kString, kObject, kArray };

/// What a token other than a string, `{` or `[` is.
JsonToken ClassifyJsonAtom(std::string_view token);

/// Replaces `out` with what the inside of a string means, or returns false for a bad escape.
/// Half a surrogate pair gives `?`, as when Java encodes one.
bool UnescapeJson(std::string_view escaped, std::string* out);

/// Appends the text in quotes.
void AppendJsonString(std::string_view text, std::string* out);

/// The object or array that the text starts with, if its brackets close; else all of the text.
std::string_view FirstJsonValue(std::string_view text);

/// If a key occurs twice: for each distinct key, in order of first occurrence, the index of its
/// last, which is the one that counts. Otherwise empty.
std::vector<size_t> ResolveRepeatedKeys(std::span<const std::string_view> keys);

}  // namespace inlet
