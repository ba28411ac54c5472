#include "base/utf8.h"

#include <arrow/util/utf8.h>
#include <utf8proc.h>

#include <array>
#include <cstdlib>

namespace inlet {
namespace {

/// Returns the size of the UTF-8 sequence in front, or minus the size of what is broken there.
int SequenceSize(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return -1;
  const int size = lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4);
  for (int i = 1; i < size; ++i) {
    const int low = i == 1 && lead == 0xE0 ? 0xA0 : (i == 1 && lead == 0xF0 ? 0x90 : 0x80);
    const int high = i == 1 && lead == 0xF4 ? 0x8F : 0xBF;
    const int byte = i < std::ssize(bytes) ? static_cast<unsigned char>(bytes[i]) : 0;
    if (byte < low || byte > high) return -i;
  }
  const bool is_surrogate = lead == 0xED && static_cast<unsigned char>(bytes[1]) >= 0xA0;
  return is_surrogate ? -size : size;
}

}  // namespace

bool IsValidUtf8(std::string_view bytes) {
  [[maybe_unused]] static const bool initialized = (arrow::util::InitializeUTF8(), true);
  return arrow::util::ValidateUTF8(bytes);
}

void AppendValidUtf8(std::string_view bytes, std::string* out) {
  if (IsValidUtf8(bytes)) {
    out->append(bytes);
    return;
  }
  while (!bytes.empty()) {
    const int size = SequenceSize(bytes);
    out->append(size > 0 ? bytes.substr(0, size) : "\uFFFD");
    bytes.remove_prefix(std::abs(size));
  }
}

void AppendCodePoint(char32_t code_point, std::string* out) {
  std::array<uint8_t, 4> bytes;
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data());
  out->append(reinterpret_cast<const char*>(bytes.data()), size);
}

}  // namespace inlet
