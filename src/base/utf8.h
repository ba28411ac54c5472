#pragma once

#include <string>
#include <string_view>

namespace inlet {

/// Returns whether a byte of UTF-8 belongs to the character that an earlier byte began.
inline bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

bool IsValidUtf8(std::string_view bytes);

/// Appends the bytes as valid UTF-8. As in Java, each broken sequence becomes U+FFFD.
void AppendValidUtf8(std::string_view bytes, std::string* out);

/// Appends a code point as UTF-8. A surrogate takes three bytes, which are not valid UTF-8.
void AppendCodePoint(char32_t code_point, std::string* out);

}  // namespace inlet
