#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/charset.h"

namespace inlet {

/// LenientJsonText rewrites text that Jackson reads, and a strict parser refuses, as strict JSON in
/// UTF-8. Each result is valid until the next call of the same function. It is not thread-safe.
class LenientJsonText {
 public:
  /// Converts UTF-16 and UTF-32, which the zero bytes at their start give away.
  std::string_view ToUtf8(std::string_view text);

  /// Escapes what a string may not hold as it is: control characters, and the surrogates and
  /// overlong sequences of Java's and Oracle's kinds of UTF-8.
  std::string_view EscapeStrings(std::string_view json);

 private:
  std::map<std::string, Charset> charsets_;
  std::string escaped_;
};

}  // namespace inlet
