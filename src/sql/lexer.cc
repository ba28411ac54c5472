#include "sql/lexer.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "sql/characters.h"
#include "sql/parser.h"
#include "sql/string_literal.h"

namespace inlet::sql {
namespace {

using Kind = Token::Kind;
constexpr size_t kNotFound = std::string_view::npos;
constexpr std::string_view kUnclosedString = "this string has no closing quote";

bool EndsWith(const std::vector<Token>& tokens, std::string_view first, std::string_view second) {
  return tokens.size() >= 2 && tokens.end()[-2].Is(first) && tokens.back().Is(second);
}

bool WantsKey(const std::vector<Token>& tokens) {
  return tokens.size() == 1 && (tokens[0].Is("SET") || tokens[0].Is("RESET"));
}

bool WantsValue(const std::vector<Token>& tokens) {
  return (tokens.size() == 3 && tokens[0].Is("SET") && tokens[2].Is("=")) ||
         (tokens.size() == 2 && tokens[1].Is("JAR"));
}

// OPTIONS and STATE_TTL are the hints that change results. The others are comments to us.
bool IsHeededHint(std::string_view comment) {
  if (!comment.starts_with("/*+")) return false;
  const std::string upper = ToUpper(comment);
  return std::ranges::any_of(kHeededHints,
                             [&](auto name) { return upper.find(name) != kNotFound; });
}

}  // namespace

std::vector<Token> Lexer::NextStatement(Dialect dialect) {
  dialect_ = dialect;
  in_hint_ = false;
  has_pattern_ = false;
  bool in_set = false;
  std::vector<Token> tokens;
  while (tokens.empty() || tokens.back().kind != Kind::kEnd) {
    const bool wants_key = WantsKey(tokens);
    Token token = wants_key || WantsValue(tokens) ? NextUnquoted(wants_key) : Next();
    if (token.Is(";") && !in_set) token.kind = Kind::kEnd;
    tokens.push_back(std::move(token));
    if (EndsWith(tokens, "STATEMENT", "SET") && !tokens[0].Is("ALTER")) in_set = true;
    if (EndsWith(tokens, ";", "END") || EndsWith(tokens, "BEGIN", "END")) in_set = false;
  }
  return tokens;
}

char Lexer::At(size_t ahead) const {
  return offset_ + ahead < text_.size() ? text_[offset_ + ahead] : '\0';
}

Token Lexer::Finish(Kind kind, std::string text) const {
  return {kind, std::move(text), token_start_, offset_ - token_start_};
}

Token Lexer::FinishString(Result<std::string> text) const {
  const std::string unset = text.ok() ? FindUnsetVariable(*text, variables_) : "";
  const Result<std::string> value = text.ok() ? ReplaceVariables(*text, variables_) : text;
  if (!value.ok()) return Finish(Kind::kInvalid, value.status().message());
  Token token = Finish(Kind::kString, *value);
  if (*value != *text) token.with_references = *std::move(text);
  token.unset_variable = unset;
  return token;
}

void Lexer::SkipSpace() {
  do {
    SkipWhile(IsSpace);
  } while (SkipComment());
  token_start_ = offset_;
}

bool Lexer::SkipComment() {
  std::string_view comment;
  if (At(0) == '#' || rest().starts_with("--") || rest().starts_with("//")) {
    comment = rest().substr(0, rest().find_first_of("\r\n"));
  } else if (!in_hint_ && rest().starts_with("/*")) {
    const size_t end = rest().find("*/", 2);
    if (end == kNotFound || IsHeededHint(rest().substr(0, end))) return false;
    comment = rest().substr(0, end + 2);
  }
  if (comment.empty()) return false;

  static const RE2 insert(R"((?i)\b(insert\s+(?:into|overwrite))\b)");
  if (absl::string_view match; !commented_insert_ && RE2::PartialMatch(comment, insert, &match)) {
    commented_insert_ = match.data() - text_.data();
  }
  offset_ += comment.size();
  return true;
}

void Lexer::SkipWhile(bool (*test)(int32_t)) {
  for (Character next = FirstCharacter(rest()); test(next.code); next = FirstCharacter(rest())) {
    offset_ += next.bytes;
  }
}

// Undoes doubled quotes and CRLF, and leaves backslashes in place.
std::optional<std::string> Lexer::ReadQuoted(bool backslash_escapes) {
  const char quote = text_[offset_++];
  std::string value;
  while (!done()) {
    const char c = text_[offset_++];
    if (c == quote) {
      if (At(0) != quote) return value;
      ++offset_;
    }
    if (c == '\r' && At(0) == '\n') continue;
    value += c;
    if (c == '\\' && backslash_escapes && !done()) value += text_[offset_++];
  }
  return std::nullopt;
}

Token Lexer::Next() {
  SkipSpace();
  if (done()) return Finish(Kind::kEnd, "");
  const int32_t code = FirstCharacter(rest()).code;
  if (IsDigit(code) || (code == '.' && IsDigit(At(1)))) return LexNumber();
  if (code == '\'' || code == '"' || code == '`') return LexQuoted();
  if (IsWordPart(code)) return LexWord();
  return LexSymbol();
}

// A key ends at a space or `=`, and a value at a semicolon, a comment or the end of the line.
Token Lexer::NextUnquoted(bool is_key) {
  SkipSpace();
  const int32_t first = FirstCharacter(rest()).code;
  if (first == '"' || first == '`') {
    if (auto value = ReadQuoted(false)) return FinishString(*std::move(value));
    return Finish(Kind::kInvalid, std::string(kUnclosedString));
  }
  if (first == ';' && !is_key) return Finish(Kind::kString, "");
  if (first == '\'' || first == ';' || (first >= 0x80 && !IsWordPart(first)) || done()) {
    return Next();
  }
  size_t end = offset_;
  while (!done() && At(0) != ';' && At(0) != '\r' && At(0) != '\n') {
    const Character next = FirstCharacter(rest());
    if (is_key && (next.code == '=' || IsSpace(next.code))) break;
    if (end < offset_ && (At(0) == '#' || rest().starts_with("--") || rest().starts_with("/*"))) {
      break;
    }
    if (rest().starts_with("；") || (is_key && rest().starts_with("＝"))) break;
    offset_ += next.bytes;
    if (!IsSpace(next.code)) end = offset_;
  }
  offset_ = end;
  if (end == token_start_) return Next();
  return FinishString(std::string(text_.substr(token_start_, end - token_start_)));
}

Token Lexer::LexWord() {
  SkipWhile(IsWordPart);
  const std::string word = ToUpper(text_.substr(token_start_, offset_ - token_start_));
  if (word.ends_with('$') && At(0) == '{') {
    return Finish(Kind::kInvalid, "a variable is replaced only inside a string: '${NAME}'");
  }
  // Flink names the character set in the views that it stores.
  for (const std::string_view suffix : {"-16LE'", "-16'", "-8'"}) {
    if (word == "_UTF" && rest().starts_with(suffix)) offset_ += suffix.size() - 1;
  }
  if (word == "U" && rest().starts_with("&'")) {
    ++offset_;
    return LexPrefixedString("U&");
  }
  if (At(0) == '\'' && (word == "X" || word == "N" || word.starts_with("_UTF"))) {
    return LexPrefixedString(word);
  }
  if (word == "MATCH_RECOGNIZE") has_pattern_ = true;
  return Finish(Kind::kWord, word);
}

Token Lexer::LexNumber() {
  SkipWhile(IsDigit);
  if (At(0) == '.') {
    ++offset_;
    SkipWhile(IsDigit);
  }
  const size_t sign = At(1) == '+' || At(1) == '-' ? 1 : 0;
  if ((At(0) == 'e' || At(0) == 'E') && IsDigit(At(1 + sign))) {
    offset_ += 1 + sign;
    SkipWhile(IsDigit);
  }
  if (dialect_ == Dialect::kHive && IsWordPart(FirstCharacter(rest()).code)) {
    SkipWhile(IsWordPart);
    return Finish(Kind::kInvalid,
                  "a number with a suffix is not supported; use CAST, or backticks for a name");
  }
  return Finish(Kind::kNumber, std::string(text_.substr(token_start_, offset_ - token_start_)));
}

Token Lexer::LexQuoted() {
  const char quote = At(0);
  const bool is_hive = dialect_ == Dialect::kHive;
  auto value = ReadQuoted(is_hive && quote != '`');
  if (quote == '`') {
    if (!value) return Finish(Kind::kInvalid, "this name has no closing backtick");
    if (value->empty()) return Finish(Kind::kInvalid, "a name cannot be empty");
    return Finish(Kind::kQuotedName, *std::move(value));
  }
  if (!value) return Finish(Kind::kInvalid, std::string(kUnclosedString));
  if (is_hive) return FinishString(DecodeHiveEscapes(*value));
  if (quote == '\'') return FinishString(*std::move(value));
  return Finish(Kind::kInvalid,
                "double quotes mean nothing in Flink SQL; write a string as 'text' and a name as "
                "`name`");
}

Token Lexer::LexPrefixedString(std::string_view prefix) {
  auto value = ReadQuoted(false);
  if (!value) return Finish(Kind::kInvalid, std::string(kUnclosedString));
  if (prefix == "X") {
    auto bytes = DecodeHex(*value);
    if (!bytes.ok()) return Finish(Kind::kInvalid, bytes.status().message());
    return Finish(Kind::kBinary, *std::move(bytes));
  }
  if (prefix != "U&") return FinishString(*std::move(value));

  static const RE2 uescape(R"((?i)\s*uescape\s*'([!-&(-~])')");
  absl::string_view after = rest();
  char escape = '\\';
  if (RE2::Consume(&after, uescape, &escape)) offset_ = text_.size() - after.size();
  return FinishString(DecodeUnicodeEscapes(*value, escape));
}

Token Lexer::LexSymbol() {
  const auto take = [&](std::string_view symbol) {
    if (!rest().starts_with(symbol)) return false;
    offset_ += symbol.size();
    return true;
  };
  if (!in_hint_ && rest().starts_with("/*") && rest().find("*/", 2) == kNotFound) {
    offset_ = text_.size();
    return Finish(Kind::kInvalid, "this comment has no closing */");
  }
  if (take(in_hint_ ? "*/" : "/*+")) {
    in_hint_ = !in_hint_;
    return Finish(Kind::kSymbol, in_hint_ ? "/*+" : "*/");
  }
  if (take("!=")) return Finish(Kind::kSymbol, "<>");
  if (dialect_ == Dialect::kHive && take("==")) return Finish(Kind::kSymbol, "=");
  for (const std::string_view symbol : {"<=>", "<>", "<=", ">=", "=>", "||"}) {
    if (take(symbol)) return Finish(Kind::kSymbol, std::string(symbol));
  }
  const Character next = FirstCharacter(rest());
  offset_ += next.bytes;
  const bool is_of_pattern =
      has_pattern_ && std::string_view("{}|").find(text_[token_start_]) != kNotFound;
  if (!is_of_pattern &&
      std::string_view("()[],.;:=<>+-*/%?").find(text_[token_start_]) == kNotFound) {
    return Finish(Kind::kInvalid, DescribeStrayCharacter(next.code));
  }
  return Finish(Kind::kSymbol, std::string(1, text_[token_start_]));
}

}  // namespace inlet::sql
