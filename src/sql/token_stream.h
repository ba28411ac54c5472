#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "sql/lexer.h"

namespace inlet::sql {

/// A SyntaxError unwinds the grammar's functions. parser.cc turns it into a Status.
struct SyntaxError {
  Status status;
};

inline constexpr std::string_view kPlacesOfHints =
    "an OPTIONS hint goes right after the table's name, and STATE_TTL or LOOKUP after SELECT";

/// A TokenStream holds the tokens of one statement and a position in them. A phrase is keywords or
/// symbols with one space between them, and must be a constant: those tried are kept, to explain a
/// misspelling.
class TokenStream {
 public:
  using Phrases = std::initializer_list<std::string_view>;

  TokenStream(std::shared_ptr<const Script> script, std::vector<Token> tokens, Dialect dialect);

  Dialect dialect() const { return dialect_; }
  bool is_hive() const { return dialect_ == Dialect::kHive; }
  size_t position() const { return position_; }

  /// Past the end, these give the kEnd token.
  const Token& Peek(size_t ahead = 0) const;
  const Token& Take();
  bool AtEnd() const { return Peek().kind == Token::Kind::kEnd; }

  bool At(std::string_view phrase);
  bool Accept(std::string_view phrase);
  void Expect(std::string_view phrase);
  /// These take and return the first of the phrases that is next. AcceptAny gives "" if none is.
  std::string_view AcceptAny(Phrases phrases);
  std::string_view ExpectAny(Phrases phrases);
  void ExpectEnd();

  /// Returns whether a quoted name, or a word that is not reserved, is next.
  bool AtIdentifier() const;
  Identifier ExpectIdentifier(std::string_view what);
  /// Takes an identifier or a reserved word, where the word can mean nothing else.
  Identifier ExpectAnyWord(std::string_view what);
  std::string ExpectString(std::string_view what);
  /// A value that holds a secret keeps its `${NAME}` references, here and in SqlFrom, so that no
  /// catalog stores the secret. The planner replaces them when the table is used.
  std::string ExpectOptionValue(std::string_view key);
  int64_t ExpectInteger(std::string_view what);

  /// Notes that the name just taken may be one of these keywords, misspelt.
  void MarkSuspect(Phrases keywords);

  /// Notes that a `${NAME}` in the string at `span` may be meant as text.
  void AllowUnsetVariable(const Span& span);
  /// Fails at the first other `${NAME}` that has no value.
  void RequireVariables() const;

  /// These return the span of the next token, and of what was taken since `start`.
  Span NextSpan() const;
  Span SpanFrom(size_t start) const;
  /// Returns what was taken since `start`, as SQL of the default dialect.
  std::string SqlFrom(size_t start) const;
  /// Returns the same tokens as text that spaces, comments, quotes around names and the case of
  /// words do not change. Checkpoints know queries by it, so it must not change between releases.
  std::string FingerprintFrom(size_t start) const;

  /// Throws the error that the next token is not `expected`.
  [[noreturn]] void Fail(std::string_view expected) const;
  /// If one of the phrases is next, refuses it by name.
  void RefuseAny(Phrases phrases, std::string_view advice = {});

  /// Refuses a tree deeper than kMaxDepth.
  static void CheckHeight(int height, const Span& span);
  /// Counts tokens that the tree holds more than once, and refuses a statement that explodes.
  void AddCopies(size_t tokens, size_t times);
  size_t copies() const { return copies_; }

  /// A Nesting bounds the parser's own recursion while it lives.
  class Nesting {
   public:
    explicit Nesting(TokenStream& in);
    ~Nesting() { --in_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    TokenStream& in_;
  };

 private:
  struct Attempts {
    size_t position = 0;
    std::vector<std::string_view> keywords;
  };

  size_t Match(std::string_view phrase);
  Span SpanOf(const Token& token) const { return {script_, token.offset, token.length}; }
  std::string_view Written(const Token& token) const;
  std::string Describe(const Token& token) const;
  void FailIfMisspelt(const Attempts& attempts) const;
  void FailIfClosedByLookAlike() const;
  bool StartsLine(size_t position) const;

  std::shared_ptr<const Script> script_;
  std::vector<Token> tokens_;
  std::vector<bool> is_name_;
  Dialect dialect_;
  size_t position_ = 0;
  int depth_ = 0;
  size_t copies_ = 0;
  Attempts furthest_;
  Attempts suspect_;
};

template <typename... Args>
[[noreturn]] void FailAt(const Span& span, fmt::format_string<Args...> format, Args&&... args) {
  throw SyntaxError{ErrorAt(span, format, std::forward<Args>(args)...)};
}

/// Parses `item, item, ...`, at least one.
template <typename Parse>
auto ParseList(TokenStream& in, Parse parse) {
  std::vector<decltype(parse(in))> items;
  do {
    items.push_back(parse(in));
  } while (in.Accept(","));
  return items;
}

/// Parses `(item, item, ...)`.
template <typename Parse>
auto ParseParenthesisedList(TokenStream& in, Parse parse) {
  in.Expect("(");
  auto items = ParseList(in, parse);
  if (!in.Accept(")")) in.Fail("',' or ')'");
  return items;
}

}  // namespace inlet::sql
