#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/text/charset.h"

namespace inlet::mysql {

/// Turns text in one of MySQL's character sets into UTF-8. One thread.
class TextDecoder {
 public:
  /// Binary strings are taken to be UTF-8.
  static Result<TextDecoder> Find(const std::string& charset);

  /// Valid until the next call, and for as long as `bytes`.
  std::string_view ToUtf8(std::string_view bytes);

 private:
  /// Nothing for latin1.
  std::optional<Charset> charset_;
  bool extends_ascii_ = true;
  std::string converted_;
};

/// One decoder for each character set that is asked for. One thread.
class TextDecoders {
 public:
  Result<TextDecoder*> Get(const std::string& charset);

 private:
  std::map<std::string, TextDecoder> decoders_;
};

/// The character set of each of a server's collations, by number.
using Collations = std::map<int64_t, std::string>;

}  // namespace inlet::mysql
