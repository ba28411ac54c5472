#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/charset.h"

namespace inlet::mysql {

/// Returns whether text in any character set can be converted to this one without a loss.
bool HoldsAllOfUnicode(std::string_view charset);

/// `utf8` and `utf8mb3` are one.
bool SameCharset(std::string_view left, std::string_view right);

/// A CodeTable holds the characters of a set that is not an encoding of Unicode, as a server
/// converts them. No library agrees with MySQL on all of them.
struct CodeTable {
  /// By their one byte; `?` where that is no character.
  std::array<char32_t, 256> narrow{};
  /// By their two to four bytes, the first one highest.
  std::unordered_map<uint32_t, char32_t> wide;
};
using CodeTables = std::function<Result<std::shared_ptr<const CodeTable>>(const std::string&)>;

/// A TextDecoder turns text in one of MySQL's character sets into UTF-8. One thread.
class TextDecoder {
 public:
  /// Binary strings are taken to be UTF-8.
  static Result<TextDecoder> Make(const std::string& charset, const CodeTables& tables);

  /// Valid until the next call, and for as long as `bytes`.
  std::string_view ToUtf8(std::string_view bytes);

 private:
  char32_t TakeCharacter(std::string_view& bytes) const;

  /// One of the two is set.
  std::optional<Charset> unicode_;
  std::shared_ptr<const CodeTable> table_;
  bool extends_ascii_ = true;
  bool is_gb18030_ = false;
  std::string converted_;
};

/// TextDecoders holds one decoder for each character set that is asked for. One thread.
class TextDecoders {
 public:
  explicit TextDecoders(CodeTables tables) : tables_(std::move(tables)) {}

  Result<TextDecoder*> Get(const std::string& charset);

 private:
  CodeTables tables_;
  std::map<std::string, TextDecoder> decoders_;
};

/// Collations holds the character set of each of a server's collations, by number.
using Collations = std::map<int64_t, std::string>;

}  // namespace inlet::mysql
