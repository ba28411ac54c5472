#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace inlet::mysql {

/// A SqlMode holds the parts of a session's `sql_mode` that change what its statements mean.
struct SqlMode {
  bool ansi_quotes = false;
  bool backslash_escapes = true;
  bool real_is_float = false;
  /// This says whether a value that does not fit is an error, and is not changed to fit.
  bool is_strict = false;
};

/// Tokens gives the tokens of a statement that MySQL has accepted, one at a time. A copy is a
/// bookmark.
class Tokens {
 public:
  enum class Type { kEnd, kWord, kQuotedName, kString, kSymbol };

  /// The text must outlive it.
  Tokens(std::string_view text, SqlMode mode);

  Type type() const { return type_; }
  /// Without quotes and escapes.
  const std::string& text() const { return value_; }
  const SqlMode& mode() const { return mode_; }
  void Advance();

  /// Returns whether the token is one of these keywords or symbols, which spaces separate.
  bool IsAnyOf(std::string_view words) const;
  /// Takes these keywords or symbols if all of them come next, in this order.
  bool Take(std::string_view words);
  /// Takes a name, quoted or not, or a string.
  std::optional<std::string> TakeName();
  /// Takes one token, or all up to the bracket that closes it.
  void SkipOne();
  /// Returns whether it is at the comma, the bracket or the end that ends an item of a list.
  bool AtItemEnd() const { return type_ == Type::kEnd || IsAnyOf(", )"); }
  void SkipItem();

 private:
  void SkipSpaceAndComments();
  void ReadQuoted(char quote, bool escapes);

  std::string_view rest_;
  SqlMode mode_;
  Type type_ = Type::kEnd;
  std::string value_;
};

}  // namespace inlet::mysql
