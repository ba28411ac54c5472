#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace inlet::mysql {

/// Of up to 8 bytes.
inline uint64_t LittleEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[i]);
  return value;
}

inline uint64_t BigEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

inline bool BitAt(std::string_view bitmap, size_t index) {
  return (bitmap[index / 8] >> index % 8 & 1) != 0;
}

/// A ByteReader reads the fields of an event. Past the end it gives zeros and empty strings, and is
/// no longer ok, so that a caller checks once.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  void Fail() {
    ok_ = false;
    rest_ = {};
  }

  std::string_view Bytes(uint64_t count) {
    if (count > rest_.size()) [[unlikely]] {
      Fail();
      return {};
    }
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }
  uint64_t Integer(size_t width) { return LittleEndian(Bytes(width)); }
  uint8_t Byte() { return static_cast<uint8_t>(Integer(1)); }

  /// Reads the protocol's length-encoded integer.
  uint64_t Packed() {
    const uint8_t first = Byte();
    return first < 252 ? first : Integer(first == 252 ? 2 : first == 253 ? 3 : 8);
  }
  std::string_view PackedBytes() { return Bytes(Packed()); }

  /// Reads the integer of MySQL 8.3's serialization: its low one bits count the bytes after the
  /// first.
  uint64_t Varying() {
    const int more = rest_.empty() ? 0 : std::countr_one(static_cast<uint8_t>(rest_[0]));
    if (more < 8) return Integer(more + 1) >> (more + 1);
    Byte();
    return Integer(8);
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace inlet::mysql
