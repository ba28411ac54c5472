#include "hudi/files/kryo.h"

#include <algorithm>
#include <utility>

#include "base/utf8.h"
#include "base/varint.h"

namespace inlet::hudi {
namespace {

constexpr char32_t kHighSurrogates = 0xD800;
constexpr char32_t kLowSurrogates = 0xDC00;
constexpr char32_t kFirstPaired = 0x10000;

bool IsAsciiByte(char byte) { return (byte & 0x80) == 0; }
bool StartsFourBytes(char byte) { return static_cast<uint8_t>(byte) >= 0xF0; }

}  // namespace

void AppendKryoString(std::string_view text, std::string* out) {
  // Short ASCII has no length, but a mark on its last byte.
  if (text.size() > 1 && text.size() < 64 && std::ranges::all_of(text, IsAsciiByte)) {
    out->append(text);
    out->back() = static_cast<char>(out->back() | 0x80);
    return;
  }
  // Otherwise the count of UTF-16 units plus one, whose first byte holds six bits.
  uint64_t count = 1;
  for (const char byte : text) {
    if (!IsContinuationByte(byte)) count += StartsFourBytes(byte) ? 2 : 1;
  }
  out->push_back(static_cast<char>((count < 64 ? 0x80 : 0xC0) | (count & 0x3F)));
  if (count >= 64) AppendVarint(count >> 6, out);
  for (size_t i = 0; i < text.size(); ++i) {
    if (!StartsFourBytes(text[i]) || i + 3 >= text.size()) {
      out->push_back(text[i]);
      continue;
    }
    char32_t point = text[i] & 0x07;
    for (int more = 0; more < 3; ++more) point = point << 6 | (text[++i] & 0x3F);
    AppendCodePoint(kHighSurrogates + ((point - kFirstPaired) >> 10), out);
    AppendCodePoint(kLowSurrogates + (point & 0x3FF), out);
  }
}

void KryoInput::Fail() {
  ok_ = false;
  rest_ = {};
}

std::string_view KryoInput::TakeBytes(uint64_t size) {
  if (size <= rest_.size()) return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  Fail();
  return {};
}

uint8_t KryoInput::TakeByte() { return static_cast<uint8_t>(TakeFixed(1)); }

uint64_t KryoInput::TakeFixed(int size) {
  uint64_t number = 0;
  for (const char byte : TakeBytes(size)) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

uint64_t KryoInput::TakeNumber() {
  // Unlike Avro's, a ninth byte is the last, and all its bits count.
  constexpr int kLastShift = 56;
  uint64_t number = 0;
  for (int shift = 0; shift < kLastShift; shift += 7) {
    const uint64_t byte = TakeByte();
    number |= (byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
  return number | uint64_t{TakeByte()} << kLastShift;
}

int64_t KryoInput::TakeSignedNumber() {
  const uint64_t number = TakeNumber();
  return static_cast<int64_t>(number >> 1 ^ -(number & 1));
}

std::string KryoInput::TakeAscii() {
  const auto last = std::ranges::find_if_not(rest_, IsAsciiByte);
  std::string text(TakeBytes(last - rest_.begin() + 1));
  if (!text.empty()) text.back() &= 0x7F;
  return text;
}

char32_t KryoInput::TakeUtf16Unit() {
  const uint8_t lead = TakeByte();
  if (lead < 0x80) return lead;
  if (lead < 0xC0 || lead >= 0xF0) Fail();
  char32_t unit = (lead & 0x1F) << 6 | (TakeByte() & 0x3F);
  if (lead >= 0xE0) unit = unit << 6 | (TakeByte() & 0x3F);
  return unit;
}

std::string KryoInput::TakeString() {
  if (rest_.empty() || IsAsciiByte(rest_[0])) return TakeAscii();
  const uint8_t first = TakeByte();
  uint64_t count = first & 0x3F;
  if ((first & 0x40) != 0) count |= TakeNumber() << 6;
  std::string text;
  char32_t previous = 0;
  for (; count > 1 && ok_; --count) {
    char32_t point = TakeUtf16Unit();
    if (previous >> 10 == kHighSurrogates >> 10 && point >> 10 == kLowSurrogates >> 10) {
      text.resize(text.size() - 3);
      point = kFirstPaired + ((previous & 0x3FF) << 10 | (point & 0x3FF));
    }
    AppendCodePoint(point, &text);
    previous = point;
  }
  return text;
}

}  // namespace inlet::hudi
