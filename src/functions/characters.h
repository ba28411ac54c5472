// These handle valid UTF-8 by characters.
#pragma once

#include <cstdint>
#include <string_view>

namespace inlet {

int32_t CountCharacters(std::string_view text);

/// These return the first `count` characters, or all if there are fewer, and what follows them.
std::string_view FirstCharacters(std::string_view text, int64_t count);
std::string_view SkipCharacters(std::string_view text, int64_t count);

/// Removes one character from the front or the back of a text that is not empty.
std::string_view TakeCharacter(std::string_view* text);
std::string_view TakeLastCharacter(std::string_view* text);

char32_t CodePointOf(std::string_view character);

}  // namespace inlet
