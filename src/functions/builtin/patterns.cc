// LIKE, SIMILAR TO and Java's regular expressions.
#include <cctype>
#include <span>
#include <string>

#include "base/text.h"
#include "functions/characters.h"
#include "functions/distinct.h"
#include "functions/regex.h"
#include "functions/registry.h"

namespace inlet {
namespace {

using std::string_view;
using Text = std::optional<string_view>;

void AppendQuoted(string_view character, std::string* regex) {
  const auto byte = static_cast<unsigned char>(character[0]);
  if (byte < 0x80 && std::isalnum(byte) == 0) regex->push_back('\\');
  regex->append(character);
}

Result<string_view> TakeEscaped(string_view* pattern, string_view escape, string_view special) {
  const string_view next = TakeCharacter(pattern);
  if (next == escape || (!next.empty() && special.find(next) != string_view::npos)) return next;
  return Error("in a pattern, '{}' must be followed by itself or one of {}", escape, special);
}

/// What lies between two `%` is matched at its first chance and never again, so no pattern
/// backtracks for long.
Result<std::string> LikeToRegex(string_view pattern, string_view escape) {
  std::string regex;
  std::string piece;
  while (!pattern.empty()) {
    string_view character = TakeCharacter(&pattern);
    if (character == escape) {
      ARROW_ASSIGN_OR_RAISE(character, TakeEscaped(&pattern, escape, "%_"));
      AppendQuoted(character, &piece);
    } else if (character == "%") {
      regex.append(regex.empty() ? "(?>" : "(?>(?s:.*?)").append(piece).append(")");
      piece.clear();
    } else if (character == "_") {
      piece.push_back('.');
    } else {
      AppendQuoted(character, &piece);
    }
  }
  if (regex.empty()) return "\\A" + piece + "\\z";
  return "\\A" + regex + (piece.empty() ? "" : "(?s:.*)" + piece + "\\z");
}

/// Reads `[:ALPHA:]` and its kin, after the bracket.
bool TakeNamedClass(string_view* pattern, std::string* regex) {
  constexpr std::pair<string_view, string_view> kClasses[] = {
      {":ALPHA:]", "a-zA-Z"},    {":UPPER:]", "A-Z"}, {":LOWER:]", "a-z"},     {":DIGIT:]", "0-9"},
      {":ALNUM:]", "a-zA-Z0-9"}, {":SPACE:]", " "},   {":WHITESPACE:]", "\\s"}};
  for (const auto& [name, members] : kClasses) {
    if (!EqualsIgnoreCase(pattern->substr(0, name.size()), name)) continue;
    pattern->remove_prefix(name.size());
    regex->append("[").append(members).append("]");
    return true;
  }
  return false;
}

/// As in Flink, a dot matches any character.
Result<std::string> SimilarToRegex(string_view pattern, string_view escape) {
  std::string regex = "\\A(?:";
  bool in_class = false;
  while (!pattern.empty()) {
    string_view character = TakeCharacter(&pattern);
    if (character == escape) {
      ARROW_ASSIGN_OR_RAISE(character, TakeEscaped(&pattern, escape, "[]()|^-+*_%?{}"));
      AppendQuoted(character, &regex);
    } else if (!in_class && (character == "%" || character == "_")) {
      regex.append(character == "%" ? "(?s:.*)" : ".");
    } else if (character == "\\" || character == "$") {
      AppendQuoted(character, &regex);
    } else if (character != "[" || !TakeNamedClass(&pattern, &regex)) {
      in_class = character == "[" || (in_class && character != "]");
      regex.append(character);
    }
  }
  return regex + ")\\z";
}

Term BindSqlPattern(Call& call) {
  const std::string escape(call.size() == 3 ? call.ConstantText(2).value_or("") : "");
  if (call.size() == 3 && CountCharacters(escape) != 1) {
    return Error("ESCAPE needs a literal of one character");
  }
  const auto translate = call.name == "LIKE" ? LikeToRegex : SimilarToRegex;
  Compiled<Regex> pattern(call.ConstantText(1), [=](string_view text) -> Result<Regex> {
    ARROW_ASSIGN_OR_RAISE(const std::string regex, translate(text, escape));
    return Regex::Compile(regex);
  });
  ARROW_RETURN_NOT_OK(pattern.status());
  return call.PerRow([pattern](string_view text, string_view written) mutable -> Result<bool> {
    const Result<Regex>& regex = pattern.For(written);
    ARROW_RETURN_NOT_OK(regex);
    ARROW_ASSIGN_OR_RAISE(const Text match, regex->Find(text));
    return match.has_value();
  });
}

std::vector<Overload> SqlPattern() {
  return {{"(STRING, STRING) -> BOOLEAN", BindSqlPattern},
          {"(STRING, STRING, STRING) -> BOOLEAN", BindSqlPattern}};
}

Compiled<Regex> RegexArgument(const Call& call, size_t index) {
  return {call.ConstantText(index), Regex::Compile};
}

Term BindRegexp(Call& call) {
  return call.PerRow([pattern = RegexArgument(call, 1)](
                         string_view text, string_view written) mutable -> Result<bool> {
    const Result<Regex>& regex = pattern.For(written);
    if (!regex.ok() || written.empty()) return false;
    ARROW_ASSIGN_OR_RAISE(const Text match, regex->Find(text));
    return match.has_value();
  });
}

Term BindRegexpExtract(Call& call) {
  return call.PerRow([pattern = RegexArgument(call, 1)](string_view text, string_view written,
                                                        int32_t group) mutable -> Result<Text> {
    const Result<Regex>& regex = pattern.For(written);
    return regex.ok() ? regex->Find(text, 0, group) : Result<Text>(std::nullopt);
  });
}

/// Removes the text up to the end of a match inside it, and gives what was before the match.
string_view TakeBefore(string_view match, string_view* text) {
  const string_view before(text->data(), match.data());
  text->remove_prefix(before.size() + match.size());
  return before;
}

Term BindReplace(Call& call) {
  return call.PerRow([pattern = RegexArgument(call, 1)](string_view text, string_view written,
                                                        string_view replacement,
                                                        std::string& out) mutable -> Result<Text> {
    const Result<Regex>& regex = pattern.For(written);
    if (!regex.ok()) return std::nullopt;
    const auto replace = [&](string_view match) {
      out.append(TakeBefore(match, &text)).append(replacement);
      return true;
    };
    ARROW_RETURN_NOT_OK(regex->ForEach(text, std::cref(replace)));
    return out.append(text);
  });
}

/// Java's String.split, into at most `limit` more pieces.
Status SplitAtMatches(const Result<Regex>& separator, string_view text, size_t limit,
                      Texts* pieces) {
  ARROW_RETURN_NOT_OK(separator);
  const char* start = text.data();
  const auto cut = [&](string_view match) {
    if (match.empty() && match.data() == start) return true;
    pieces->emplace_back(TakeBefore(match, &text));
    return --limit > 1;
  };
  ARROW_RETURN_NOT_OK(separator->ForEach(text, std::cref(cut)));
  pieces->emplace_back(text);
  return Status::OK();
}

struct TextToMap {
  Result<std::span<const Text>> operator()(string_view text, string_view between,
                                           string_view within, Texts& pairs, Texts& entries) {
    ARROW_RETURN_NOT_OK(
        SplitAtMatches(between_pairs.For(between), text, string_view::npos, &pairs));
    while (!pairs.empty() && pairs.back()->empty()) pairs.pop_back();
    for (const Text& pair : pairs) {
      ARROW_RETURN_NOT_OK(SplitAtMatches(within_pair.For(within), *pair, 2, &entries));
      if (entries.size() % 2 != 0) entries.emplace_back();
    }
    return distinct.Entries(&entries);
  }

  Compiled<Regex> between_pairs;
  Compiled<Regex> within_pair;
  Distinct distinct;
};

Term BindTextToMap(Call& call) {
  return call.PerRow(
      TextToMap{.between_pairs = RegexArgument(call, 1), .within_pair = RegexArgument(call, 2)});
}

}  // namespace

Family PatternFunctions() {
  return {"Patterns",
          {
              {"LIKE",
               "Whether the string fits the pattern: `%` is any text, `_` one character. Only "
               "ESCAPE escapes.",
               "'50%' LIKE '_0#%' ESCAPE '#'", SqlPattern()},
              {"SIMILAR TO",
               "LIKE, with the groups, classes, choices and repeats of regular expressions.",
               "'ab12' SIMILAR TO '(ab|cd)[0-9]+'", SqlPattern()},
              {"REGEXP",
               "Whether a part of the string matches a Java regular expression. FALSE if that is "
               "broken.",
               R"(REGEXP('order 66', '\d+'))",
               {{"(STRING, STRING) -> BOOLEAN", BindRegexp}}},
              {"REGEXP_EXTRACT",
               "Group n of the first match, or NULL.",
               R"(REGEXP_EXTRACT('v1.20', '(\d+)\.(\d+)', 2) = '20')",
               {{"(STRING, STRING, INT = 0) -> STRING", BindRegexpExtract}}},
              {"REGEXP_REPLACE",
               "With each match replaced by the third string, in which `$1` is plain text.",
               R"(REGEXP_REPLACE('a1b22', '\d+', '#') = 'a#b#')",
               {{"(STRING, STRING, STRING) -> STRING", BindReplace}}},
              {"STR_TO_MAP",
               "A map from pairs. The separators between and within pairs are regular expressions.",
               "STR_TO_MAP('a:1&b:2', '&', ':')['b'] = '2'",
               {{"(STRING, STRING = ',', STRING = '=') -> MAP<STRING, STRING>", BindTextToMap}}},
          }};
}

}  // namespace inlet
