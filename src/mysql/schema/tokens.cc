#include "mysql/schema/tokens.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace inlet::mysql {
namespace {

bool IsWordByte(unsigned char c) {
  return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '$';
}

std::string_view TakeWord(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find(' '));
  words.remove_prefix(std::min(word.size() + 1, words.size()));
  return word;
}

}  // namespace

Tokens::Tokens(std::string_view text, SqlMode mode) : rest_(text), mode_(mode) { Advance(); }

void Tokens::SkipSpaceAndComments() {
  const auto skip_to = [this](size_t end, size_t more) {
    rest_.remove_prefix(end == rest_.npos ? rest_.size() : end + more);
  };
  while (!rest_.empty()) {
    if (static_cast<unsigned char>(rest_[0]) <= ' ') {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("/*!") || rest_.starts_with("/*M!")) {
      // It was run: the server logs one that is meant for a later release as a plain comment.
      skip_to(rest_.find_first_not_of("0123456789", rest_.find('!') + 1), 0);
    } else if (rest_.starts_with("*/")) {
      rest_.remove_prefix(2);
    } else if (rest_.starts_with("/*")) {
      skip_to(rest_.find("*/", 2), 2);
    } else if (rest_[0] == '#' || (rest_.starts_with("--") && rest_.size() > 2 &&
                                   static_cast<unsigned char>(rest_[2]) <= ' ')) {
      skip_to(rest_.find('\n'), 1);
    } else {
      return;
    }
  }
}

void Tokens::ReadQuoted(char quote, bool escapes) {
  size_t at = 1;
  for (; at < rest_.size(); ++at) {
    const bool has_next = at + 1 < rest_.size();
    if (rest_[at] == '\\' && escapes && has_next) {
      constexpr std::string_view kLetters = "0bnrtZ";
      const char escaped = rest_[++at];
      const size_t letter = kLetters.find(escaped);
      if (escaped == '%' || escaped == '_') value_ += '\\';
      value_ += letter != kLetters.npos ? "\0\b\n\r\t\x1A"[letter] : escaped;
    } else if (rest_[at] != quote) {
      value_ += rest_[at];
    } else if (has_next && rest_[at + 1] == quote) {
      value_ += rest_[++at];
    } else {
      break;
    }
  }
  rest_.remove_prefix(std::min(at + 1, rest_.size()));
}

void Tokens::Advance() {
  SkipSpaceAndComments();
  value_.clear();
  if (rest_.empty() || rest_[0] == ';') {
    type_ = Type::kEnd;
    return;
  }
  const char first = rest_[0];
  if (first == '`' || first == '\'' || first == '"') {
    const bool is_name = first == '`' || (first == '"' && mode_.ansi_quotes);
    type_ = is_name ? Type::kQuotedName : Type::kString;
    return ReadQuoted(first, !is_name && mode_.backslash_escapes);
  }
  const size_t length = std::ranges::find_if_not(rest_, IsWordByte) - rest_.begin();
  type_ = length > 0 ? Type::kWord : Type::kSymbol;
  value_ = rest_.substr(0, std::max<size_t>(length, 1));
  rest_.remove_prefix(value_.size());
}

bool Tokens::IsAnyOf(std::string_view words) const {
  if (type_ != Type::kWord && type_ != Type::kSymbol) return false;
  while (!words.empty()) {
    if (EqualsIgnoreCase(TakeWord(words), value_)) return true;
  }
  return false;
}

bool Tokens::Take(std::string_view words) {
  Tokens ahead = *this;
  for (; !words.empty(); ahead.Advance()) {
    if (!ahead.IsAnyOf(TakeWord(words))) return false;
  }
  *this = std::move(ahead);
  return true;
}

std::optional<std::string> Tokens::TakeName() {
  if (type_ == Type::kEnd || type_ == Type::kSymbol) return std::nullopt;
  std::string name = std::move(value_);
  Advance();
  return name;
}

void Tokens::SkipOne() {
  int depth = 0;
  do {
    depth += IsAnyOf("(") ? 1 : IsAnyOf(")") ? -1 : 0;
    Advance();
  } while (depth > 0 && type_ != Type::kEnd);
}

void Tokens::SkipItem() {
  while (!AtItemEnd()) SkipOne();
}

}  // namespace inlet::mysql
