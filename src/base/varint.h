// These handle integers in groups of seven bits, as Avro, Snappy and Protocol Buffers write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace inlet {

inline constexpr size_t kMaxVarintBytes = 10;

/// Removes a varint from the start of the bytes, if they start with one.
inline std::optional<uint64_t> TakeVarint(std::string_view* bytes) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes->size() && i < kMaxVarintBytes; ++i) {
    const auto byte = static_cast<uint8_t>((*bytes)[i]);
    value |= uint64_t{byte & 0x7FU} << (7 * i);
    if (byte < 0x80) {
      bytes->remove_prefix(i + 1);
      return value;
    }
  }
  return std::nullopt;
}

/// Writes a varint, and returns where it ends.
inline char* StoreVarint(uint64_t value, char* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out = static_cast<char>(value);
  return out + 1;
}

inline void AppendVarint(uint64_t value, std::string* out) {
  for (; value >= 0x80; value >>= 7) out->push_back(static_cast<char>(value | 0x80));
  out->push_back(static_cast<char>(value));
}

/// Appends the length of the bytes as a varint, and then the bytes.
inline void AppendSized(std::string_view bytes, std::string* out) {
  AppendVarint(bytes.size(), out);
  out->append(bytes);
}

/// Removes what AppendSized wrote. REQUIRES: the bytes start with that.
inline std::string_view TakeSized(std::string_view* bytes) {
  const size_t size = TakeVarint(bytes).value_or(0);
  const std::string_view taken(bytes->data(), size);
  bytes->remove_prefix(size);
  return taken;
}

/// Removes a varint that has its sign in the lowest bit.
inline std::optional<int64_t> TakeZigzag(std::string_view* bytes) {
  const std::optional<uint64_t> value = TakeVarint(bytes);
  if (!value) return std::nullopt;
  return static_cast<int64_t>(*value >> 1 ^ -(*value & 1));
}

inline void AppendZigzag(int64_t number, std::string* out) {
  AppendVarint(static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63), out);
}

}  // namespace inlet
