#include "storage/partition_path.h"

#include <fmt/format.h>

#include <charconv>

namespace inlet {
namespace {

bool NeedsEscape(unsigned char byte) {
  constexpr std::string_view kReserved = "\"#%'*/:=?\\{[]^\x7F";
  return byte < 0x20 || kReserved.find(static_cast<char>(byte)) != std::string_view::npos;
}

}  // namespace

std::string EscapePathName(std::string_view text) {
  std::string escaped;
  for (const unsigned char byte : text) {
    if (NeedsEscape(byte)) {
      escaped += fmt::format("%{:02X}", byte);
    } else {
      escaped += static_cast<char>(byte);
    }
  }
  return escaped;
}

std::string UnescapePathName(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      plain += static_cast<char>(byte);
      i += 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

std::string PartitionPath(const std::vector<std::string>& keys,
                          const std::vector<std::string>& values) {
  std::string path;
  for (size_t i = 0; i < keys.size() && i < values.size(); ++i) {
    path += fmt::format("{}{}={}", i == 0 ? "" : "/", EscapePathName(keys[i]),
                        EscapePathName(values[i]));
  }
  return path;
}

}  // namespace inlet
