#include "formats/json/lenient_text.h"

#include "base/text.h"
#include "base/utf8.h"

namespace inlet {
namespace {

std::string DetectWideEncoding(std::string_view text) {
  if (text.size() < 4 || text.size() % 2 != 0) return "";
  if (text.size() % 4 == 0 && text[0] == 0 && text[1] == 0) return "UTF-32BE";
  if (text.size() % 4 == 0 && text[2] == 0 && text[3] == 0) return "UTF-32LE";
  if (text[2] == 0 && (text[0] == 0 || text.starts_with("\xFE\xFF"))) return "UTF-16BE";
  return text[3] == 0 && (text[1] == 0 || text.starts_with("\xFF\xFE")) ? "UTF-16LE" : "";
}

struct CodeUnit {
  int value = 0;
  /// How many bytes spell it; 0 if they need no escape, or are broken for Jackson too.
  size_t size = 0;
};

CodeUnit FindUnitToEscape(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < ' ') return {first, 1};
  const size_t size = first >> 5 == 0b110 ? 2 : first >> 4 == 0b1110 ? 3 : 0;
  if (size == 0 || text.size() < size) return {};
  int value = first & (size == 2 ? 0x1F : 0x0F);
  for (const char byte : text.substr(1, size - 1)) {
    if (!IsContinuationByte(byte)) return {};
    value = value << 6 | (byte & 0x3F);
  }
  const bool is_overlong = value < (size == 2 ? 0x80 : 0x800);
  return is_overlong || (value >= 0xD800 && value < 0xE000) ? CodeUnit{value, size} : CodeUnit{};
}

}  // namespace

std::string_view LenientJsonText::ToUtf8(std::string_view text) {
  const std::string encoding = DetectWideEncoding(text);
  if (encoding.empty()) return text;
  if (!charsets_.contains(encoding))
    charsets_.emplace(encoding, Charset::Find(encoding).ValueOrDie());
  return charsets_.at(encoding).ToUtf8(text);
}

std::string_view LenientJsonText::EscapeStrings(std::string_view json) {
  escaped_.clear();
  bool in_string = false;
  while (!json.empty()) {
    const CodeUnit unit = in_string ? FindUnitToEscape(json) : CodeUnit{};
    if (unit.size > 0) {
      fmt::format_to(std::back_inserter(escaped_), "\\u{:04X}", unit.value);
      json.remove_prefix(unit.size);
      continue;
    }
    if (json[0] == '"') in_string = !in_string;
    const std::string_view plain = json.substr(0, in_string && json[0] == '\\' ? 2 : 1);
    escaped_.append(plain);
    json.remove_prefix(plain.size());
  }
  return escaped_;
}

}  // namespace inlet
