// Lengths and positions count characters, from 1.
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <string>

#include "base/text.h"
#include "base/utf8.h"
#include "functions/characters.h"
#include "functions/registry.h"
#include "types/number_text.h"

namespace inlet {
namespace {

using std::string_view;
using Text = std::optional<string_view>;

/// So that one bad count fails its query, and does not exhaust the memory.
Status CheckResultSize(int64_t size) {
  constexpr int64_t kMaxSize = 256 << 20;
  return size <= kMaxSize ? Status::OK() : Error("the string would be longer than 256 MB");
}

Text Concat(Rest parts, std::string& out) {
  for (const Cell part : parts) {
    if (part.is_null()) return std::nullopt;
    out.append(part.text());
  }
  return out;
}

Term BindConcat(Call& call) {
  int64_t length = 0;
  bool is_fixed = true;
  for (const ExpressionPtr& part : call.arguments) {
    length += part->type().precision;
    is_fixed = is_fixed && (part->type().id == TypeId::kChar || part->type().id == TypeId::kBinary);
  }
  call.result.precision = static_cast<int>(std::min<int64_t>(length, Type::kMaxLength));
  if (is_fixed) call.result.id = call.type(0).id;
  return call.Finish(Rowwise(Concat));
}

string_view ConcatWithSeparator(string_view separator, Rest parts, std::string& out) {
  string_view before;
  for (const Cell part : parts) {
    if (part.is_null()) continue;
    out.append(before).append(part.text());
    before = separator;
  }
  return out;
}

bool IsLetter(string_view character) {
  const auto category = utf8proc_category(static_cast<int32_t>(CodePointOf(character)));
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

bool IsDigit(string_view character) {
  return utf8proc_category(static_cast<int32_t>(CodePointOf(character))) == UTF8PROC_CATEGORY_ND;
}

/// Some letters, such as ß and the ligatures, become several; so they do when case is folded.
void AppendUpper(int32_t code_point, std::string* out) {
  std::array<int32_t, 4> folded;
  const auto count =
      utf8proc_decompose_char(code_point, folded.data(), folded.size(), UTF8PROC_CASEFOLD, nullptr);
  const bool expands = count > 1 && utf8proc_category(code_point) == UTF8PROC_CATEGORY_LL;
  for (const int32_t part : expands ? std::span(folded.data(), count) : std::span(&code_point, 1)) {
    AppendCodePoint(utf8proc_toupper(part), out);
  }
}

string_view Upper(string_view text, std::string& out) {
  while (!text.empty()) {
    if (static_cast<unsigned char>(text[0]) < 0x80) {
      out.push_back(text[0] >= 'a' && text[0] <= 'z' ? static_cast<char>(text[0] - 32) : text[0]);
      text.remove_prefix(1);
    } else {
      AppendUpper(static_cast<int32_t>(CodePointOf(TakeCharacter(&text))), &out);
    }
  }
  return out;
}

string_view Lower(string_view text, std::string& out) {
  while (!text.empty()) {
    if (static_cast<unsigned char>(text[0]) < 0x80) {
      out.push_back(text[0] >= 'A' && text[0] <= 'Z' ? static_cast<char>(text[0] + 32) : text[0]);
      text.remove_prefix(1);
      continue;
    }
    const string_view character = TakeCharacter(&text);
    string_view before = out;
    if (character == "İ") {
      out.append("i\u0307");
    } else if (character == "Σ" && !before.empty() && IsLetter(TakeLastCharacter(&before)) &&
               (text.empty() || !IsLetter(text))) {
      out.append("ς");
    } else {
      AppendCodePoint(utf8proc_tolower(static_cast<int32_t>(CodePointOf(character))), &out);
    }
  }
  return out;
}

string_view InitCap(string_view text, std::string& out) {
  bool in_word = false;
  for (const unsigned char c : text) {
    const bool is_word = c < 0x80 && std::isalnum(c) != 0;
    out.push_back(static_cast<char>(!is_word ? c : (in_word ? std::tolower(c) : std::toupper(c))));
    in_word = is_word;
  }
  return out;
}

Text Substring(string_view text, int32_t start, int32_t length) {
  if (length < 0) return std::nullopt;
  const int64_t skipped =
      start < 0 ? int64_t{CountCharacters(text)} + start : std::max(start - 1, 0);
  return skipped < 0 ? "" : FirstCharacters(SkipCharacters(text, skipped), length);
}

string_view Right(string_view text, int32_t count) {
  return SkipCharacters(text, int64_t{CountCharacters(text)} - count);
}

string_view TrimCharacters(string_view text, string_view characters, bool leading, bool trailing) {
  for (string_view rest = text; leading && !rest.empty(); text = rest) {
    if (characters.find(TakeCharacter(&rest)) == string_view::npos) break;
  }
  for (string_view rest = text; trailing && !rest.empty(); text = rest) {
    if (characters.find(TakeLastCharacter(&rest)) == string_view::npos) break;
  }
  return text;
}

Term BindTrim(Call& call) {
  return call.PerRow(
      [leading = call.symbol(0) != "TRAILING", trailing = call.symbol(0) != "LEADING"](
          string_view characters, string_view text) {
        return TrimCharacters(text, characters, leading, trailing);
      });
}

std::vector<Overload> Trimming(bool leading, bool trailing) {
  return {
      {"(STRING, STRING = ' ') -> STRING", PerRow([=](string_view text, string_view characters) {
         return TrimCharacters(text, characters, leading, trailing);
       })}};
}

std::vector<Overload> Padding(bool on_left) {
  const auto pad = [on_left](string_view text, int32_t length, string_view filler,
                             std::string& out) -> Result<Text> {
    if (length < 0 || filler.empty()) return std::nullopt;
    int64_t missing = length - CountCharacters(text);
    if (missing <= 0) return FirstCharacters(text, length);
    ARROW_RETURN_NOT_OK(CheckResultSize(missing));
    if (!on_left) out.append(text);
    for (const int32_t step = CountCharacters(filler); missing > 0; missing -= step) {
      out.append(FirstCharacters(filler, missing));
    }
    return on_left ? out.append(text) : out;
  };
  return {{"(STRING, INT, STRING) -> STRING", PerRow(pad)}};
}

Result<string_view> Repeat(string_view text, int32_t count, std::string& out) {
  ARROW_RETURN_NOT_OK(CheckResultSize(std::ssize(text) * count));
  for (; count > 0 && !text.empty(); --count) out.append(text);
  return out;
}

string_view Reverse(string_view text, std::string& out) {
  while (!text.empty()) out.append(TakeLastCharacter(&text));
  return out;
}

string_view Overlay(string_view text, string_view insert, int32_t start, int32_t length,
                    std::string& out) {
  if (start <= 0 || start > CountCharacters(text)) return text;
  out.append(FirstCharacters(text, start - 1)).append(insert);
  return length > 0 ? out.append(SkipCharacters(text, int64_t{start} - 1 + length)) : out;
}

string_view OverlayWhole(string_view text, string_view insert, int32_t start, std::string& out) {
  return Overlay(text, insert, start, CountCharacters(insert), out);
}

int32_t Ascii(string_view text) { return text.empty() ? 0 : static_cast<int8_t>(text[0]); }

string_view Chr(int64_t code, std::string& out) {
  if (code >= 0) AppendCodePoint(code & 0xFF, &out);
  return out;
}

template <bool (*kTest)(string_view)>
bool IsAll(string_view text) {
  while (!text.empty()) {
    if (!kTest(TakeCharacter(&text))) return false;
  }
  return true;
}

bool IsNumber(string_view text) { return ParseDouble(text).has_value(); }

/// FALSE for NULL and for the empty string. A value of another type passes if `accepts` it.
std::vector<Overload> TextTest(bool (*test)(string_view), bool (*accepts)(const Type&)) {
  return {{"(STRING) -> BOOLEAN NOT NULL",
           PerRow([test](Text text) { return text && !text->empty() && test(*text); })},
          {"(ANY) -> BOOLEAN NOT NULL", [accepts](Call& call) -> Term {
             if (!accepts(call.type(0))) return MakeBooleanLiteral(false);
             return call.Invoke("IS NOT NULL", {call.arguments[0]});
           }}};
}

}  // namespace

Family StringFunctions() {
  return {
      "Strings",
      {
          {"||",
           "The two joined.",
           "'a' || 'b' = 'ab'",
           {{"(STRING, STRING) -> STRING", BindConcat}, {"(BYTES, BYTES) -> BYTES", BindConcat}}},
          {"CONCAT",
           "The strings joined; NULL if any is.",
           "CONCAT('a', '-', 'b') = 'a-b'",
           {{"(STRING, STRING...) -> STRING", PerRow(Concat)}}},
          {"CONCAT_WS",
           "The strings that are not NULL, with the first argument between them.",
           "CONCAT_WS('-', 'a', NULL, 'b') = 'a-b'",
           {{"(STRING, STRING...) -> STRING", PerRow(ConcatWithSeparator)}}},
          {"CHAR_LENGTH, CHARACTER_LENGTH",
           "The number of characters.",
           "CHAR_LENGTH('你好') = 2",
           {{"(STRING) -> INT", ByArrow("utf8_length")}}},
          {"UPPER",
           "In upper case.",
           "UPPER('été') = 'ÉTÉ'",
           {{"(STRING) -> STRING", PerRow(Upper)}}},
          {"LOWER",
           "In lower case.",
           "LOWER('ÉTÉ') = 'été'",
           {{"(STRING) -> STRING", PerRow(Lower)}}},
          {"INITCAP",
           "With each word of ASCII letters and digits capitalised.",
           "INITCAP('new YORK') = 'New York'",
           {{"(STRING) -> STRING", PerRow(InitCap)}}},
          {"SUBSTRING, SUBSTR",
           "The characters from a position, which counts from the end if negative, up to a length.",
           "SUBSTRING('2026-03-05', 6, 2) = '03'",
           {{"(STRING, INT, INT = 2147483647) -> STRING", PerRow(Substring)}}},
          {"LEFT",
           "The first n characters.",
           "LEFT('inlet', 2) = 'in'",
           {{"(STRING, BIGINT) -> STRING", PerRow(FirstCharacters)}}},
          {"RIGHT",
           "The last n characters.",
           "RIGHT('inlet', 3) = 'let'",
           {{"(STRING, INT) -> STRING", PerRow(Right)}}},
          {"TRIM",
           "Without spaces, or the given characters, at BOTH ends or the LEADING or TRAILING one.",
           "TRIM(LEADING '0' FROM '0070') = '70'",
           {{"(KEYWORD, STRING, STRING) -> STRING", BindTrim}}},
          {"LTRIM", "Without spaces, or the given characters, at the start.", "LTRIM(' a ') = 'a '",
           Trimming(true, false)},
          {"RTRIM", "Without spaces, or the given characters, at the end.", "RTRIM(' a ') = ' a'",
           Trimming(false, true)},
          {"LPAD", "Cut to a length, or filled up to it on the left.", "LPAD('7', 3, '0') = '007'",
           Padding(true)},
          {"RPAD", "Cut to a length, or filled up to it on the right.", "RPAD('7', 3, '0') = '700'",
           Padding(false)},
          {"REPEAT",
           "The string n times.",
           "REPEAT('ab', 2) = 'abab'",
           {{"(STRING, INT) -> STRING", PerRow(Repeat)}}},
          {"REVERSE",
           "The characters in reverse order.",
           "REVERSE('abc') = 'cba'",
           {{"(STRING) -> STRING", PerRow(Reverse)}}},
          {"OVERLAY",
           "The string with another written over it, from a position and for a length.",
           "OVERLAY('13812345678' PLACING '****' FROM 4) = '138****5678'",
           {{"(STRING, STRING, INT) -> STRING", PerRow(OverlayWhole)},
            {"(STRING, STRING, INT, INT) -> STRING", PerRow(Overlay)}}},
          {"ASCII",
           "The first byte, or 0.",
           "ASCII('abc') = 97",
           {{"(STRING) -> INT", PerRow(Ascii)}}},
          {"CHR",
           "The character whose code is n modulo 256.",
           "CHR(97) = 'a'",
           {{"(BIGINT) -> STRING", PerRow(Chr)}}},
          {"IS_ALPHA", "Whether the string is all letters.", "IS_ALPHA('abc')",
           TextTest(IsAll<IsLetter>, [](const Type&) { return false; })},
          {"IS_DIGIT", "Whether the string is all digits.", "IS_DIGIT('007')",
           TextTest(IsAll<IsDigit>, [](const Type& type) { return type.is_integer(); })},
          {"IS_DECIMAL", "Whether the string is a number.", "IS_DECIMAL('-1.5e3')",
           TextTest(IsNumber, [](const Type& type) { return type.is_numeric(); })},
      }};
}

}  // namespace inlet
