#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"

namespace inlet {

bool IsValidUtf8(std::string_view bytes);

/// Converts between UTF-8 and another character set. One thread.
class Charset {
 public:
  /// By a Java name, such as `GBK` or `ISO-8859-1`.
  static Result<Charset> Find(const std::string& name);

  bool is_utf8() const { return to_utf8_ == nullptr; }
  /// Whether a byte `\n` always ends a line, which is not so in UTF-16.
  bool has_plain_line_ends();

  /// As in Java, what cannot be converted becomes U+FFFD, or `?`. The result is valid until the
  /// next call.
  std::string_view ToUtf8(std::string_view bytes);
  std::string_view FromUtf8(std::string_view text);

 private:
  struct Close {
    void operator()(void* converter) const;
  };
  /// Null for UTF-8.
  using Converter = std::unique_ptr<void, Close>;

  Converter to_utf8_;
  Converter from_utf8_;
  std::string converted_;
};

}  // namespace inlet
