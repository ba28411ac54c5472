// These write and read the numbers and strings of Kryo 4, the Java serialiser.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace inlet::hudi {

/// `text` is valid UTF-8.
void AppendKryoString(std::string_view text, std::string* out);

/// A KryoInput reads Kryo's values. Once the bytes have run out or made no sense, every call gives
/// zero or nothing.
class KryoInput {
 public:
  explicit KryoInput(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  bool at_end() const { return rest_.empty(); }
  void Fail();

  std::string_view TakeBytes(uint64_t size);
  uint8_t TakeByte();
  /// Reads a big-endian number of `size` bytes.
  uint64_t TakeFixed(int size);
  uint64_t TakeNumber();
  int64_t TakeSignedNumber();
  /// Returns a string as UTF-8. Java's null is empty.
  std::string TakeString();

 private:
  std::string TakeAscii();
  char32_t TakeUtf16Unit();

  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace inlet::hudi
