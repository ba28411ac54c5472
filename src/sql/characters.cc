#include "sql/characters.h"

#include <utf8proc.h>

#include "base/text.h"
#include "base/utf8.h"

namespace inlet::sql {
namespace {

struct LookAlike {
  int32_t first;
  int32_t last;
  std::string_view name;
  std::string_view ascii;
};

constexpr LookAlike kLookAlikes[] = {
    {0x2018, 0x201F, "curly quote", "'"},
    {0x00B4, 0x00B4, "acute accent", "'"},
    {0x2032, 0x2033, "prime", "'"},
    {0x2010, 0x2015, "typographic dash", "-"},
    {0x2212, 0x2212, "typographic minus", "-"},
    {0x3001, 0x3001, "ideographic comma", ","},
    {0x3002, 0x3002, "ideographic full stop", "."},
    {0xFF02, 0xFF02, "full-width quote", "'"},
    {0xFF07, 0xFF07, "full-width quote", "'"},
    {0xFF08, 0xFF08, "full-width parenthesis", "("},
    {0xFF09, 0xFF09, "full-width parenthesis", ")"},
    {0xFF0C, 0xFF0C, "full-width comma", ","},
    {0xFF1B, 0xFF1B, "full-width semicolon", ";"},
};

// U+FF01 to U+FF5E mirror ASCII.
constexpr int32_t kFullWidthShift = 0xFF01 - '!';

}  // namespace

Character FirstCharacter(std::string_view text) {
  if (text.empty()) return {};
  if (static_cast<uint8_t>(text[0]) < 0x80) return {text[0], 1};
  int32_t code = 0;
  const auto bytes =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  return bytes > 0 ? Character{code, static_cast<size_t>(bytes)} : Character{-1, 1};
}

std::optional<size_t> FindInvalidUtf8(std::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    const Character character = FirstCharacter(text.substr(offset));
    if (character.code < 0) return offset;
    offset += character.bytes;
  }
  return std::nullopt;
}

bool AppendCharacter(int32_t code, std::string& text) {
  if (!utf8proc_codepoint_valid(code)) return false;
  AppendCodePoint(code, &text);
  return true;
}

bool IsSpace(int32_t code) {
  if (code < 0x80) return code == ' ' || (code >= '\t' && code <= '\r');
  const auto category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP || category == UTF8PROC_CATEGORY_CF;
}

bool IsDigit(int32_t code) { return code >= '0' && code <= '9'; }

bool IsWordPart(int32_t code) {
  if (code < 0) return false;
  const auto category = utf8proc_category(code);
  return code == '_' || code == '$' ||
         (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL);
}

std::string DescribeStrayCharacter(int32_t code) {
  if (code == 0x1B) return "a terminal's colour code (U+001B); copy the script as plain text";
  std::string text;
  AppendCharacter(code, text);
  const auto describe = [&](std::string_view name, std::string_view ascii) {
    return fmt::format("{} {} (U+{:04X}) where SQL needs ASCII; type {} instead", name, text, code,
                       ascii);
  };
  for (const LookAlike& entry : kLookAlikes) {
    if (code >= entry.first && code <= entry.last) return describe(entry.name, entry.ascii);
  }
  if (code > kFullWidthShift + ' ' && code <= kFullWidthShift + '~') {
    return describe("full-width character",
                    std::string(1, static_cast<char>(code - kFullWidthShift)));
  }
  return fmt::format("unexpected character {} (U+{:04X})", Excerpt(text), code);
}

Status CheckEncoding(const std::shared_ptr<const Script>& script) {
  const std::string_view text = script->text;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
      text.substr(0, 2).find('\0') != std::string_view::npos) {
    return Error("{}: the script is not UTF-8 but looks like UTF-16; save it as UTF-8",
                 script->name);
  }
  if (const auto offset = FindInvalidUtf8(text)) {
    return ErrorAt({script, *offset, 1},
                   "the script is not UTF-8 (byte 0x{:02X}), but perhaps GBK or Latin-1; save it "
                   "as UTF-8",
                   static_cast<uint8_t>(text[*offset]));
  }
  return Status::OK();
}

}  // namespace inlet::sql
