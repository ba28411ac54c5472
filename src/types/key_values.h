// These read and write single values in the key encoder's form, which key_encoder.cc describes.
// Stored state holds that form, so it must never change.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/big_endian.h"

namespace inlet {

enum KeyMarker : char { kKeyEnd, kLowNull, kLowNan, kKeyValue, kHighNan, kHighNull };
inline constexpr char kKeyEscape = 1;

template <typename Bits>
inline constexpr Bits kHighestBit = Bits{1} << (8 * sizeof(Bits) - 1);

template <std::floating_point Float>
using BitsOfFloat = std::conditional_t<sizeof(Float) == sizeof(uint32_t), uint32_t, uint64_t>;

/// Writes a number, or the words of a decimal from the lowest, so that the bytes sort as it does.
template <typename Number>
void StoreOrdered(Number value, char* out) {
  if constexpr (std::signed_integral<Number>) {
    using Bits = std::make_unsigned_t<Number>;
    StoreBigEndian<Bits>(static_cast<Bits>(value) ^ kHighestBit<Bits>, out);
  } else if constexpr (std::floating_point<Number>) {
    using Bits = BitsOfFloat<Number>;
    const auto bits = std::bit_cast<Bits>(value);
    StoreBigEndian<Bits>((bits & kHighestBit<Bits>) != 0 ? ~bits : bits | kHighestBit<Bits>, out);
  } else {
    value.back() ^= kHighestBit<uint64_t>;
    for (size_t word = 0; word < value.size(); ++word) {
      StoreBigEndian(value[value.size() - 1 - word], out + word * sizeof(uint64_t));
    }
  }
}

template <typename Number>
Number LoadOrdered(const char* in) {
  if constexpr (std::signed_integral<Number>) {
    using Bits = std::make_unsigned_t<Number>;
    return static_cast<Number>(LoadBigEndian<Bits>(in) ^ kHighestBit<Bits>);
  } else if constexpr (std::floating_point<Number>) {
    using Bits = BitsOfFloat<Number>;
    const auto bits = LoadBigEndian<Bits>(in);
    return std::bit_cast<Number>((bits & kHighestBit<Bits>) != 0 ? bits ^ kHighestBit<Bits>
                                                                 : ~bits);
  } else {
    Number value;
    for (size_t word = 0; word < value.size(); ++word) {
      value[value.size() - 1 - word] = LoadBigEndian<uint64_t>(in + word * sizeof(uint64_t));
    }
    value.back() ^= kHighestBit<uint64_t>;
    return value;
  }
}

template <typename Number>
void AppendOrdered(Number value, std::string* out) {
  std::array<char, sizeof(Number)> bytes;
  StoreOrdered(value, bytes.data());
  out->append(bytes.data(), bytes.size());
}

/// Returns the 8 bytes of a time or a sequence number, without a marker.
inline std::string OrderedBytes(int64_t value) {
  std::string bytes;
  AppendOrdered(value, &bytes);
  return bytes;
}

template <typename Number>
void AppendKeyValue(Number value, std::string* out) {
  out->push_back(kKeyValue);
  AppendOrdered(value, out);
}

/// REQUIRES: the encoded value is a number of this type, and not NULL.
template <typename Number>
Number ReadKeyValue(std::string_view encoded) {
  return LoadOrdered<Number>(encoded.data() + 1);
}

inline bool IsNullKey(std::string_view encoded) { return encoded.front() != kKeyValue; }

inline bool IsTrueKey(std::string_view encoded) { return !IsNullKey(encoded) && encoded[1] != 0; }

inline std::string_view BooleanKey(bool value) {
  static constexpr char kFalseThenTrue[] = {kKeyValue, 0, kKeyValue, 1};
  return {&kFalseThenTrue[value ? 2 : 0], 2};
}

}  // namespace inlet
