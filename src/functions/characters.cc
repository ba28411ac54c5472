#include "functions/characters.h"

#include <utf8proc.h>

#include <algorithm>

#include "base/utf8.h"

namespace inlet {
namespace {

bool StartsCharacter(char byte) { return !IsContinuationByte(byte); }

}  // namespace

int32_t CountCharacters(std::string_view text) {
  return static_cast<int32_t>(std::ranges::count_if(text, StartsCharacter));
}

std::string_view FirstCharacters(std::string_view text, int64_t count) {
  if (count >= std::ssize(text)) return text;
  size_t size = 0;
  while (size < text.size() && (!StartsCharacter(text[size]) || count-- > 0)) ++size;
  return text.substr(0, size);
}

std::string_view SkipCharacters(std::string_view text, int64_t count) {
  return text.substr(FirstCharacters(text, count).size());
}

std::string_view TakeCharacter(std::string_view* text) {
  const std::string_view character = FirstCharacters(*text, 1);
  text->remove_prefix(character.size());
  return character;
}

std::string_view TakeLastCharacter(std::string_view* text) {
  size_t start = text->size() - 1;
  while (start > 0 && !StartsCharacter((*text)[start])) --start;
  const std::string_view character = text->substr(start);
  text->remove_suffix(character.size());
  return character;
}

char32_t CodePointOf(std::string_view character) {
  utf8proc_int32_t code_point = 0;
  utf8proc_iterate(reinterpret_cast<const uint8_t*>(character.data()), std::ssize(character),
                   &code_point);
  return static_cast<char32_t>(code_point);
}

}  // namespace inlet
