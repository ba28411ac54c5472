#include "types/json_tokens.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "base/utf8.h"

namespace inlet {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\bfnrt/";
constexpr std::string_view kEscapedCharacters = "\"\\\b\f\n\r\t/";

// Whether there were any.
bool SkipDigits(std::string_view* text) {
  size_t count = 0;
  while (count < text->size() && (*text)[count] >= '0' && (*text)[count] <= '9') ++count;
  text->remove_prefix(count);
  return count > 0;
}

bool Skip(char character, std::string_view* text) {
  if (!text->starts_with(character)) return false;
  text->remove_prefix(1);
  return true;
}

// From `\uXXXX`.
std::optional<int32_t> CodeUnitAt(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  uint16_t unit = 0;
  if (std::from_chars(&text[2], text.data() + 6, unit, 16).ptr != text.data() + 6) return {};
  return unit;
}

bool UnescapeCodePoint(std::string_view* text, std::string* out) {
  std::optional<int32_t> code = CodeUnitAt(*text);
  if (!code) return false;
  text->remove_prefix(6);
  if (*code >= 0xD800 && *code < 0xE000) {
    const int32_t low = *code < 0xDC00 ? CodeUnitAt(*text).value_or(0) : 0;
    const bool paired = low >= 0xDC00 && low < 0xE000;
    if (paired) text->remove_prefix(6);
    code = paired ? 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00) : '?';
  }
  AppendCodePoint(*code, out);
  return true;
}

bool HasRepeats(std::span<const std::string_view> keys) {
  for (size_t i = 1; i < keys.size(); ++i) {
    if (std::ranges::count(keys.first(i), keys[i]) > 0) return true;
  }
  return false;
}

}  // namespace

JsonToken ClassifyJsonAtom(std::string_view token) {
  if (token == "null") return JsonToken::kNull;
  if (token == "true" || token == "false") return JsonToken::kBoolean;
  Skip('-', &token);
  if (!Skip('0', &token) && !SkipDigits(&token)) return JsonToken::kInvalid;
  if (token.empty()) return JsonToken::kInteger;
  if (Skip('.', &token) && !SkipDigits(&token)) return JsonToken::kInvalid;
  if (Skip('e', &token) || Skip('E', &token)) {
    if (!Skip('+', &token)) Skip('-', &token);
    if (!SkipDigits(&token)) return JsonToken::kInvalid;
  }
  return token.empty() ? JsonToken::kFraction : JsonToken::kInvalid;
}

bool UnescapeJson(std::string_view escaped, std::string* out) {
  out->clear();
  while (true) {
    const size_t backslash = escaped.find('\\');
    out->append(escaped.substr(0, backslash));
    if (backslash == std::string_view::npos) return true;
    escaped.remove_prefix(backslash);
    if (escaped.size() < 2) return false;
    if (const size_t index = kEscapeLetters.find(escaped[1]); index != std::string_view::npos) {
      out->push_back(kEscapedCharacters[index]);
      escaped.remove_prefix(2);
    } else if (!UnescapeCodePoint(&escaped, out)) {
      return false;
    }
  }
}

void AppendJsonString(std::string_view text, std::string* out) {
  const auto needs_escape = [](uint8_t c) { return c < ' ' || c == '"' || c == '\\'; };
  out->push_back('"');
  for (auto plain = text.begin();; ++plain) {
    const auto special = std::find_if(plain, text.end(), needs_escape);
    out->append(plain, special);
    if (special == text.end()) break;
    if (const size_t index = kEscapedCharacters.find(*special); index != std::string_view::npos) {
      out->append({'\\', kEscapeLetters[index]});
    } else {
      fmt::format_to(std::back_inserter(*out), "\\u{:04X}", static_cast<int>(*special));
    }
    plain = special;
  }
  out->push_back('"');
}

std::string_view FirstJsonValue(std::string_view text) {
  int64_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return text.substr(0, i + 1);
    }
  }
  return text;
}

std::vector<size_t> ResolveRepeatedKeys(std::span<const std::string_view> keys) {
  constexpr size_t kFewKeys = 64;
  if (keys.size() <= kFewKeys && !HasRepeats(keys)) return {};
  std::vector<size_t> winners;
  std::unordered_map<std::string_view, size_t> places(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto [place, is_new] = places.emplace(keys[i], winners.size());
    if (is_new) winners.emplace_back();
    winners[place->second] = i;
  }
  if (winners.size() == keys.size()) winners.clear();
  return winners;
}

}  // namespace inlet
