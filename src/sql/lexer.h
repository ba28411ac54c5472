#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "sql/ast.h"

namespace inlet::sql {

/// Any other hint only tunes Flink's plans, and is a comment.
inline constexpr std::string_view kHeededHints[] = {"OPTIONS", "STATE_TTL", "LOOKUP"};

struct Token {
  enum class Kind {
    kWord,        // `text` is in upper case
    kQuotedName,  // `text` is the name
    kString,      // `text` is the value
    kBinary,      // `text` is the bytes
    kNumber,
    kSymbol,
    kInvalid,  // `text` is the error
    kEnd,
  };

  Kind kind = Kind::kEnd;
  std::string text;
  size_t offset = 0;
  size_t length = 0;
  /// If variables were replaced in a string, this is its value with their references.
  std::optional<std::string> with_references = {};
  /// This is the first `${NAME}` of a string for which no value was given, or "".
  std::string unset_variable = {};

  /// Returns whether it is this keyword or symbol.
  bool Is(std::string_view word) const {
    return (kind == Kind::kWord || kind == Kind::kSymbol) && text == word;
  }
};

/// A Lexer cuts a script into statements and those into tokens. It never fails: a mistake becomes a
/// kInvalid token. The text and the variables must outlive it.
class Lexer {
 public:
  Lexer(std::string_view text, const std::map<std::string, std::string>& variables)
      : text_(text), variables_(variables) {}

  bool done() const { return offset_ == text_.size(); }

  /// Returns the next statement, or statement set. The last token is kEnd, whose length is 1 if it
  /// is a semicolon. The unquoted arguments of SET, RESET and ADD JAR become strings.
  std::vector<Token> NextStatement(Dialect dialect);

  /// Returns where a comment seen so far holds what looks like an INSERT.
  std::optional<size_t> commented_insert() const { return commented_insert_; }

 private:
  std::string_view rest() const { return text_.substr(offset_); }
  char At(size_t ahead) const;
  Token Finish(Token::Kind kind, std::string text) const;
  Token FinishString(Result<std::string> text) const;

  void SkipSpace();
  bool SkipComment();
  void SkipWhile(bool (*test)(int32_t));
  std::optional<std::string> ReadQuoted(bool backslash_escapes);

  Token Next();
  Token NextUnquoted(bool is_key);
  Token LexWord();
  Token LexNumber();
  Token LexQuoted();
  Token LexPrefixedString(std::string_view prefix);
  Token LexSymbol();

  std::string_view text_;
  const std::map<std::string, std::string>& variables_;
  Dialect dialect_ = Dialect::kDefault;
  size_t offset_ = 0;
  size_t token_start_ = 0;
  bool in_hint_ = false;
  /// Braces are symbols only after MATCH_RECOGNIZE. Elsewhere they are a misplaced variable.
  bool has_pattern_ = false;
  std::optional<size_t> commented_insert_;
};

}  // namespace inlet::sql
