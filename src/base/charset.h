#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"

namespace inlet {

/// A Charset converts between UTF-8 and another character set. It is not thread-safe.
class Charset {
 public:
  /// Finds a character set by its Java name, such as `GBK` or `ISO-8859-1`.
  static Result<Charset> Find(const std::string& name);

  bool is_utf8() const { return to_utf8_ == nullptr; }
  /// Returns whether a byte `\n` always ends a line, which is not so in UTF-16.
  bool has_plain_line_ends();

  /// As in Java, broken bytes become U+FFFD, and a character that the set lacks becomes `?`. The
  /// result is valid until the next call, and may be a view of the argument.
  std::string_view ToUtf8(std::string_view bytes);
  std::string_view FromUtf8(std::string_view text);

 private:
  struct Close {
    void operator()(void* converter) const;
  };
  /// A Converter is an iconv descriptor, or null for UTF-8.
  using Converter = std::unique_ptr<void, Close>;

  Converter to_utf8_;
  Converter from_utf8_;
  /// The bytes of one code unit: 2 in UTF-16, and 4 in UTF-32.
  size_t unit_size_ = 1;
  std::string converted_;
};

}  // namespace inlet
