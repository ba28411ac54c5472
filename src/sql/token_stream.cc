#include "sql/token_stream.h"

#include <algorithm>

#include "base/secrets.h"
#include "base/text.h"
#include "sql/characters.h"
#include "sql/keywords.h"
#include "sql/parser.h"

namespace inlet::sql {
namespace {

using Kind = Token::Kind;

constexpr size_t kMaxCopiedTokens = 1'000'000;

bool IsKeyword(std::string_view phrase) { return phrase[0] >= 'A' && phrase[0] <= 'Z'; }

std::string ListAlternatives(TokenStream::Phrases phrases) {
  std::string text;
  for (const std::string_view& phrase : phrases) {
    if (!text.empty()) text += &phrase + 1 == phrases.end() ? " or " : ", ";
    text += IsKeyword(phrase) ? std::string(phrase) : fmt::format("'{}'", phrase);
  }
  return text;
}

bool StartsStatement(const Token& token) {
  constexpr std::string_view kWords[] = {"ALTER", "CREATE", "DROP", "INSERT", "SELECT",
                                         "SET",   "SHOW",   "USE",  "EXECUTE"};
  return std::ranges::any_of(kWords, [&](auto word) { return token.Is(word); });
}

}  // namespace

TokenStream::TokenStream(std::shared_ptr<const Script> script, std::vector<Token> tokens,
                         Dialect dialect)
    : script_(std::move(script)),
      tokens_(std::move(tokens)),
      is_name_(tokens_.size()),
      dialect_(dialect) {}

const Token& TokenStream::Peek(size_t ahead) const {
  return position_ + ahead < tokens_.size() ? tokens_[position_ + ahead] : tokens_.back();
}

const Token& TokenStream::Take() {
  const Token& token = Peek();
  if (token.kind == Kind::kInvalid) Fail({});
  if (!AtEnd()) ++position_;
  return token;
}

// The number of tokens that the phrase covers, or 0.
size_t TokenStream::Match(std::string_view phrase) {
  for (size_t count = 0;; ++count) {
    const std::string_view word = phrase.substr(0, phrase.find(' '));
    if (!Peek(count).Is(word)) {
      if (position_ + count > furthest_.position) {
        furthest_.position = position_ + count;
        furthest_.keywords.clear();
      }
      if (position_ + count == furthest_.position && IsKeyword(word)) {
        furthest_.keywords.push_back(word);
      }
      return 0;
    }
    if (word.size() == phrase.size()) return count + 1;
    phrase.remove_prefix(word.size() + 1);
  }
}

bool TokenStream::At(std::string_view phrase) { return Match(phrase) > 0; }

bool TokenStream::Accept(std::string_view phrase) {
  const size_t count = Match(phrase);
  position_ += count;
  return count > 0;
}

void TokenStream::Expect(std::string_view phrase) { ExpectAny({phrase}); }

std::string_view TokenStream::AcceptAny(Phrases phrases) {
  for (const std::string_view phrase : phrases) {
    if (Accept(phrase)) return phrase;
  }
  return {};
}

std::string_view TokenStream::ExpectAny(Phrases phrases) {
  const std::string_view phrase = AcceptAny(phrases);
  if (phrase.empty()) Fail(ListAlternatives(phrases));
  return phrase;
}

void TokenStream::ExpectEnd() {
  if (!AtEnd()) Fail("the end of the statement");
}

bool TokenStream::AtIdentifier() const {
  return Peek().kind == Kind::kQuotedName ||
         (Peek().kind == Kind::kWord && !IsReserved(Peek().text, dialect_));
}

Identifier TokenStream::ExpectIdentifier(std::string_view what) {
  if (Peek().kind == Kind::kWord && !AtIdentifier()) {
    const std::string advice =
        fmt::format("a reserved word; as a name it needs backticks: `{}`", Written(Peek()));
    if (IsStructural(Peek().text)) {
      FailAt(NextSpan(), "syntax error: expected {}, found {}, {}", what, Peek().text, advice);
    }
    FailAt(NextSpan(), "syntax error: {} is {}", Peek().text, advice);
  }
  return ExpectAnyWord(what);
}

Identifier TokenStream::ExpectAnyWord(std::string_view what) {
  if (Peek().kind != Kind::kWord && Peek().kind != Kind::kQuotedName) Fail(what);
  is_name_[position_] = true;
  const Token& token = Take();
  return {token.kind == Kind::kWord ? std::string(Written(token)) : token.text, SpanOf(token)};
}

std::string TokenStream::ExpectString(std::string_view what) {
  if (Peek().kind != Kind::kString) Fail(fmt::format("{} in single quotes", what));
  return Take().text;
}

std::string TokenStream::ExpectOptionValue(std::string_view key) {
  const std::string value = ExpectString("the option's value");
  Token& token = tokens_[position_ - 1];
  if (token.with_references && HoldsSecret(key, value)) token.text = *token.with_references;
  return token.text;
}

int64_t TokenStream::ExpectInteger(std::string_view what) {
  const auto value = Peek().kind == Kind::kNumber ? ParseInteger(Peek().text) : std::nullopt;
  if (!value) Fail(what);
  Take();
  return *value;
}

void TokenStream::MarkSuspect(Phrases keywords) { suspect_ = {position_ - 1, keywords}; }

void TokenStream::AllowUnsetVariable(const Span& span) {
  const auto token = std::ranges::lower_bound(tokens_, span.offset, {}, &Token::offset);
  if (token != tokens_.end() && token->length == span.length) token->unset_variable.clear();
}

void TokenStream::RequireVariables() const {
  for (const Token& token : tokens_) {
    if (token.unset_variable.empty()) continue;
    FailAt(SpanOf(token),
           "variable {0} has no value; give it with --var {0}=VALUE, or with --var {0} from the "
           "environment. If the text is meant as it stands, use --var '{0}=${{{0}}}'",
           token.unset_variable);
  }
}

Span TokenStream::NextSpan() const {
  // The end of the script may be lines below the statement that it cuts short.
  if (Peek().length == 0 && AtEnd() && position_ > 0) {
    const Token& last = tokens_[position_ - 1];
    return {script_, last.offset + last.length, 0};
  }
  return SpanOf(Peek());
}

Span TokenStream::SpanFrom(size_t start) const {
  if (start >= position_) return NextSpan();
  const Token& last = tokens_[position_ - 1];
  return {script_, tokens_[start].offset, last.offset + last.length - tokens_[start].offset};
}

std::string TokenStream::SqlFrom(size_t start) const {
  std::string sql;
  for (size_t i = start; i < position_; ++i) {
    const Token& token = tokens_[i];
    if (i > start && tokens_[i - 1].offset + tokens_[i - 1].length < token.offset) sql += ' ';
    if (is_name_[i] || token.kind == Kind::kQuotedName) {
      const std::string_view name = token.kind == Kind::kWord ? Written(token) : token.text;
      sql += QuoteIdentifier(is_hive() ? ToLower(name) : name);
    } else if (token.kind == Kind::kString) {
      const std::string quoted = QuoteString(token.text);
      if (!sql.empty() && quoted[0] == 'U' && sql.back() != ' ') sql += ' ';
      sql += quoted;
    } else {
      sql += token.kind == Kind::kBinary ? Written(token) : token.text;
    }
  }
  return sql;
}

std::string TokenStream::FingerprintFrom(size_t start) const {
  std::string text;
  for (size_t i = start; i < position_; ++i) {
    const Token& token = tokens_[i];
    const bool is_value = token.kind == Kind::kString || token.kind == Kind::kBinary;
    text += is_value ? fmt::format("'{}:{} ", token.text.size(), token.text)
                     : ToUpper(token.text) + " ";
  }
  return text;
}

std::string_view TokenStream::Written(const Token& token) const {
  return std::string_view(script_->text).substr(token.offset, token.length);
}

// A string is never quoted, since it may be a password; nor is one that lost its quotes.
std::string TokenStream::Describe(const Token& token) const {
  if (token.kind == Kind::kEnd) return token.length > 0 ? "';'" : "the end of the text";
  if (token.kind == Kind::kString) return "a string";
  if (MaskScript(script_->text).compare(token.offset, token.length, Written(token)) != 0) {
    return "text without quotes";
  }
  return fmt::format("'{}'", Excerpt(Written(token), 60));
}

bool TokenStream::StartsLine(size_t position) const {
  if (position == 0) return false;
  const size_t from = tokens_[position - 1].offset + tokens_[position - 1].length;
  return script_->text.find('\n', from) < tokens_[position].offset;
}

void TokenStream::FailIfMisspelt(const Attempts& attempts) const {
  const Token& token = tokens_[std::min(attempts.position, tokens_.size() - 1)];
  if (token.kind != Kind::kWord || token.text.size() < 3 || IsStructural(token.text)) return;
  std::vector<std::string> candidates;
  for (const std::string_view keyword : attempts.keywords) {
    // Any short word is near some other short word.
    if (keyword.size() > 2 || token.text.starts_with(keyword[0])) candidates.emplace_back(keyword);
  }
  const std::string suggestion = DidYouMean(token.text, candidates);
  if (!suggestion.empty())
    FailAt(SpanOf(token), "syntax error at {}{}", Describe(token), suggestion);
}

// A string that was meant to end at a curly quote runs on to the next straight one.
void TokenStream::FailIfClosedByLookAlike() const {
  const bool is_unclosed = Peek().kind == Kind::kInvalid && Written(Peek()).starts_with('\'');
  if (!is_unclosed && (position_ == 0 || tokens_[position_ - 1].kind != Kind::kString)) return;
  const Token& string = is_unclosed ? Peek() : tokens_[position_ - 1];
  if (!is_unclosed && (AtEnd() || string.offset + string.length < Peek().offset)) return;
  const std::string_view text = Written(string);
  const size_t found = std::min({text.find("‘"), text.find("’"), text.find("＇")});
  if (found == std::string_view::npos) return;
  const Character quote = FirstCharacter(text.substr(found));
  FailAt({script_, string.offset + found, quote.bytes}, "{}", DescribeStrayCharacter(quote.code));
}

void TokenStream::Fail(std::string_view expected) const {
  const Token& token = Peek();
  FailIfClosedByLookAlike();
  if (token.kind == Kind::kInvalid) FailAt(NextSpan(), "{}", token.text);
  if (suspect_.position + 1 == position_) FailIfMisspelt(suspect_);
  if (furthest_.position >= position_) FailIfMisspelt(furthest_);

  std::string advice;
  if (StartsStatement(token) && StartsLine(position_)) {
    advice = "; is a semicolon missing before it?";
  } else if (position_ > 0 && tokens_[position_ - 1].Is(",") &&
             (token.Is(")") || token.Is("FROM"))) {
    advice = "; remove the comma before it";
  } else if (token.Is("/*+")) {
    advice = fmt::format("; {}", kPlacesOfHints);
  }
  FailAt(NextSpan(), "syntax error: expected {}, found {}{}", expected, Describe(token), advice);
}

void TokenStream::RefuseAny(Phrases phrases, std::string_view advice) {
  const size_t start = position_;
  const std::string_view phrase = AcceptAny(phrases);
  if (phrase.empty()) return;
  FailAt(SpanFrom(start), "{} is not supported{}{}", phrase, advice.empty() ? "" : "; ", advice);
}

void TokenStream::CheckHeight(int height, const Span& span) {
  if (height <= kMaxDepth) return;
  FailAt(span,
         "the statement is nested more than {} levels deep, counting each join and each operator "
         "other than AND and OR; simplify it",
         kMaxDepth);
}

void TokenStream::AddCopies(size_t tokens, size_t times) {
  copies_ += tokens * times;
  if (copies_ > kMaxCopiedTokens) {
    FailAt(NextSpan(), "this CASE compares too large a value too often; compute it in a subquery");
  }
}

TokenStream::Nesting::Nesting(TokenStream& in) : in_(in) {
  if (++in.depth_ > kMaxDepth) CheckHeight(in.depth_, in.NextSpan());
}

}  // namespace inlet::sql
