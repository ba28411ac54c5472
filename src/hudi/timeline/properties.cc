#include "hudi/timeline/properties.h"

#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include <charconv>

namespace inlet::hudi {
namespace {

constexpr std::string_view kPropertyBlanks = " \t\f";

void SkipAny(std::string_view characters, std::string_view* text) {
  text->remove_prefix(std::min(text->find_first_not_of(characters), text->size()));
}

// After a backslash. Nothing if it only joins two lines.
std::optional<char16_t> TakeEscape(std::string_view* text) {
  if (text->empty()) return std::nullopt;
  const char letter = text->front();
  text->remove_prefix(1);
  if (letter == '\r' || letter == '\n') {
    if (letter == '\r' && text->starts_with('\n')) text->remove_prefix(1);
    SkipAny(kPropertyBlanks, text);
    return std::nullopt;
  }
  uint16_t unit = 0;
  if (letter == 'u' && text->size() >= 4 &&
      std::from_chars(text->data(), text->data() + 4, unit, 16).ptr == text->data() + 4) {
    text->remove_prefix(4);
    return unit;
  }
  const size_t control = std::string_view("tnrf").find(letter);
  return static_cast<uint8_t>(control == std::string_view::npos ? letter : "\t\n\r\f"[control]);
}

// Up to the first of `ends` that is not escaped. The text is ISO-8859-1.
std::string TakePropertyText(std::string_view ends, std::string_view* text) {
  std::u16string units;
  while (!text->empty() && ends.find(text->front()) == std::string_view::npos) {
    const auto byte = static_cast<uint8_t>(text->front());
    text->remove_prefix(1);
    if (byte != '\\') {
      units.push_back(byte);
    } else if (const std::optional<char16_t> unit = TakeEscape(text)) {
      units.push_back(*unit);
    }
  }
  return arrow::util::UTF16StringToUTF8(units).ValueOr("?");
}

void AppendPropertyText(std::string_view text, bool is_key, std::string* out) {
  bool is_first = true;
  for (const char16_t unit : arrow::util::UTF8StringToUTF16(text).ValueOr(u"?")) {
    if (unit < 0x20 || unit > 0x7E) {
      *out += fmt::format("\\u{:04X}", static_cast<uint16_t>(unit));
    } else {
      const auto letter = static_cast<char>(unit);
      const bool is_special = std::string_view("\\=:#!").find(letter) != std::string_view::npos;
      if (is_special || (letter == ' ' && (is_key || is_first))) out->push_back('\\');
      out->push_back(letter);
    }
    is_first = false;
  }
}

}  // namespace

std::string PropertyOr(const JavaProperties& properties, std::string_view key,
                       std::string_view otherwise) {
  const auto found = properties.find(key);
  return found == properties.end() || found->second.empty() ? std::string(otherwise)
                                                            : found->second;
}

JavaProperties ParseProperties(std::string_view text) {
  JavaProperties properties;
  while (true) {
    SkipAny(" \t\f\r\n", &text);
    if (text.empty()) return properties;
    if (text.front() == '#' || text.front() == '!') {
      text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
      continue;
    }
    const std::string key = TakePropertyText("=: \t\f\r\n", &text);
    SkipAny(kPropertyBlanks, &text);
    if (text.starts_with('=') || text.starts_with(':')) text.remove_prefix(1);
    SkipAny(kPropertyBlanks, &text);
    properties[key] = TakePropertyText("\r\n", &text);
  }
}

std::string FormatProperties(const JavaProperties& properties) {
  std::string text;
  for (const auto& [key, value] : properties) {
    AppendPropertyText(key, /*is_key=*/true, &text);
    text.push_back('=');
    AppendPropertyText(value, /*is_key=*/false, &text);
    text.push_back('\n');
  }
  return text;
}

}  // namespace inlet::hudi
