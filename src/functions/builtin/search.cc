// Finding plain text in a string. Positions count characters, from 1; 0 means not found.
#include <algorithm>
#include <span>
#include <string>

#include "base/utf8.h"
#include "functions/characters.h"
#include "functions/registry.h"

namespace inlet {
namespace {

using std::string_view;
using Text = std::optional<string_view>;

int32_t PositionAt(string_view text, size_t offset) {
  return offset == string_view::npos ? 0 : CountCharacters(text.substr(0, offset)) + 1;
}

int32_t Position(string_view needle, string_view text, int32_t start) {
  if (needle.empty()) return 1;
  return PositionAt(text, text.find(needle, FirstCharacters(text, int64_t{start} - 1).size()));
}

/// A negative start searches backwards, from that many characters before the end.
Result<int32_t> Instr(string_view text, string_view needle, int32_t start, int32_t occurrence) {
  if (occurrence <= 0) return Error("INSTR counts occurrences from 1, not {}", occurrence);
  if (start == 0) return 0;
  if (needle.empty()) return 1;
  const int64_t skipped = start > 0 ? start - 1 : int64_t{CountCharacters(text)} + start + 1;
  size_t offset = FirstCharacters(text, skipped).size();
  if (start < 0) text = text.substr(0, offset);
  offset = start > 0 ? text.find(needle, offset) : text.rfind(needle);
  while (--occurrence > 0 && offset != string_view::npos) {
    if (start < 0 && offset == 0) return 0;
    offset = start > 0 ? text.find(needle, offset + 1) : text.rfind(needle, offset - 1);
  }
  return PositionAt(text, offset);
}

string_view Replace(string_view text, string_view target, string_view replacement,
                    std::string& out) {
  if (target.empty()) {
    while (!text.empty()) out.append(replacement).append(TakeCharacter(&text));
    return out.append(replacement);
  }
  for (size_t found; (found = text.find(target)) != string_view::npos;) {
    out.append(text, 0, found).append(replacement);
    text.remove_prefix(found + target.size());
  }
  return out.append(text);
}

/// An empty separator stands for any white space.
Text SplitIndex(string_view text, string_view separator, int32_t index) {
  if (index < 0 || text.empty()) return std::nullopt;
  while (true) {
    const size_t end = separator.empty() ? text.find_first_of(" \t\n\v\f\r") : text.find(separator);
    if (index-- == 0) return text.substr(0, end);
    if (end == string_view::npos) return std::nullopt;
    text.remove_prefix(end + std::max<size_t>(separator.size(), 1));
  }
}

Text SplitIndexByCode(string_view text, int32_t code, int32_t index, std::string& separator) {
  if (code < 1 || code > 255) return std::nullopt;
  AppendCodePoint(code, &separator);
  return SplitIndex(text, separator, index);
}

std::span<const Text> Split(string_view text, string_view separator, Texts& pieces) {
  if (separator.empty()) {
    while (!text.empty()) pieces.emplace_back(TakeCharacter(&text));
    return pieces;
  }
  if (text.empty()) return pieces;
  for (size_t end; (end = text.find(separator)) != string_view::npos;) {
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  pieces.emplace_back(text);
  return pieces;
}

}  // namespace

Family SearchFunctions() {
  return {
      "Searching and splitting",
      {
          {"POSITION, LOCATE",
           "Where the first string is in the second, at or after a position; else 0.",
           "POSITION('@' IN 'a@b') = 2",
           {{"(STRING, STRING, INT = 1) -> INT", PerRow(Position)}}},
          {"INSTR",
           "Where the second string is in the first, from a position, for the nth time; else 0.",
           "INSTR('a/b/c', '/') = 2",
           {{"(STRING, STRING, INT = 1, INT = 1) -> INT", PerRow(Instr)}}},
          {"REPLACE",
           "With each occurrence of the second string replaced by the third.",
           "REPLACE('a.b.c', '.', '/') = 'a/b/c'",
           {{"(STRING, STRING, STRING) -> STRING", PerRow(Replace)}}},
          {"SPLIT_INDEX",
           "Field n of the split text, from 0; NULL if there is none.",
           "SPLIT_INDEX('eu/2026/05', '/', 1) = '2026'",
           {{"(STRING, STRING, INT) -> STRING", PerRow(SplitIndex)},
            {"(STRING, INT, INT) -> STRING", PerRow(SplitIndexByCode)}}},
          {"SPLIT",
           "The fields between the separators; the characters if the separator is empty.",
           "SPLIT('a,,b', ',') = ARRAY['a', '', 'b']",
           {{"(STRING, STRING) -> ARRAY<STRING>", PerRow(Split)}}},
      }};
}

}  // namespace inlet
