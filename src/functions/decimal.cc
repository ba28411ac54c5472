#include "functions/decimal.h"

#include <arrow/util/basic_decimal.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace inlet {
namespace {

using Wide = arrow::BasicDecimal256;

/// Past 38 digits, the fraction gives way to the whole part, down to six digits.
Type Fit(int whole_digits, int scale) {
  const int kept = std::max(kMaxDecimalPrecision - whole_digits, std::min(scale, 6));
  scale = std::min(scale, kept);
  return Type::Decimal(std::min(whole_digits + scale, kMaxDecimalPrecision), scale);
}

int WholeDigits(const Type& type) { return type.precision - type.scale; }

Wide Widen(Int128 value, int more_digits = 0) {
  const arrow::BasicDecimal128 narrow(static_cast<int64_t>(value >> 64),
                                      static_cast<uint64_t>(value));
  return Wide(narrow).IncreaseScaleBy(more_digits);
}

std::optional<Int128> Narrow(Wide value, int fewer_digits, int precision) {
  value = value.ReduceScaleBy(fewer_digits, /*round=*/true);
  if (!value.FitsInPrecision(precision)) return std::nullopt;
  Int128 narrow;
  std::memcpy(&narrow, value.little_endian_array().data(), sizeof(narrow));
  return narrow;
}

/// Whether the value times a power of ten leaves room for an addition in 128 bits.
bool StaysSmall(Int128 value, int more_digits) {
  constexpr int kSmallDigits = kMaxDecimalPrecision - 1;
  return more_digits <= kSmallDigits &&
         (value < 0 ? -value : value) < PowerOfTen(kSmallDigits - more_digits);
}

}  // namespace

Type AsDecimal(const Type& type) {
  if (!type.is_integer()) return type;
  constexpr std::array kDigits = {3, 5, 10, 19};
  const int digits = kDigits[static_cast<int>(type.id) - static_cast<int>(TypeId::kTinyInt)];
  return Type::Decimal(digits, 0).WithNullable(type.nullable);
}

Type DecimalSumType(const Type& left, const Type& right) {
  return Fit(std::max(WholeDigits(left), WholeDigits(right)) + 1,
             std::max(left.scale, right.scale));
}

Type DecimalProductType(const Type& left, const Type& right) {
  return Fit(WholeDigits(left) + WholeDigits(right) + 1, left.scale + right.scale);
}

Type DecimalQuotientType(const Type& left, const Type& right) {
  return Fit(WholeDigits(left) + right.scale, std::max(6, left.scale + right.precision + 1));
}

Type DecimalRemainderType(const Type& left, const Type& right) {
  if (left.scale == 0 && right.scale == 0) return right;
  return Fit(std::min(WholeDigits(left), WholeDigits(right)), std::max(left.scale, right.scale));
}

std::optional<Int128> DecimalArithmetic::Add(Int128 left, Int128 right) const {
  const int scale = std::max(left_scale_, right_scale_);
  const int left_shift = scale - left_scale_;
  const int right_shift = scale - right_scale_;
  if (StaysSmall(left, left_shift) && StaysSmall(right, right_shift)) {
    const Int128 sum = left * PowerOfTen(left_shift) + right * PowerOfTen(right_shift);
    return RescaleDecimal(sum, scale, precision_, scale_);
  }
  return Narrow(Widen(left, left_shift) + Widen(right, right_shift), scale - scale_, precision_);
}

std::optional<Int128> DecimalArithmetic::Multiply(Int128 left, Int128 right) const {
  const int scale = left_scale_ + right_scale_;
  if (left == static_cast<int64_t>(left) && right == static_cast<int64_t>(right)) {
    return RescaleDecimal(left * right, scale, precision_, scale_);
  }
  return Narrow(Widen(left) * Widen(right), scale - scale_, precision_);
}

std::optional<Int128> DecimalArithmetic::Divide(Int128 left, Int128 right) const {
  const int shift = scale_ - left_scale_ + right_scale_;
  // One more digit than is kept decides the rounding.
  if (shift >= 0 && StaysSmall(left, shift + 1)) {
    return RescaleDecimal(left * PowerOfTen(shift + 1) / right, 1, precision_, 0);
  }
  // A dividend too long for 256 bits has a quotient too long for any DECIMAL.
  if (shift > kMaxDecimalPrecision &&
      !Widen(left).FitsInPrecision(std::max(2 * kMaxDecimalPrecision - shift, 1))) {
    return std::nullopt;
  }
  const Wide dividend = Wide::Abs(Widen(left, std::max(shift, 0)));
  const Wide divisor = Wide::Abs(Widen(right, std::max(-shift, 0)));
  const Wide quotient = (dividend + divisor / 2) / divisor;
  return Narrow((left < 0) == (right < 0) ? quotient : -quotient, 0, precision_);
}

std::optional<Int128> DecimalArithmetic::Remainder(Int128 left, Int128 right) const {
  const int scale = std::max(left_scale_, right_scale_);
  Wide quotient;
  Wide remainder;
  Widen(left, scale - left_scale_)
      .Divide(Widen(right, scale - right_scale_), &quotient, &remainder);
  return Narrow(remainder, scale - scale_, precision_);
}

std::strong_ordering DecimalArithmetic::Compare(Int128 left, Int128 right) const {
  const int scale = std::max(left_scale_, right_scale_);
  const Wide wide_left = Widen(left, scale - left_scale_);
  const Wide wide_right = Widen(right, scale - right_scale_);
  return (wide_left > wide_right) <=> (wide_left < wide_right);
}

double DecimalToDouble(Int128 unscaled, const Type& type) {
  // Flink keeps up to 18 digits in a long, and divides that.
  if (type.precision <= 18) {
    return static_cast<double>(static_cast<int64_t>(unscaled)) /
           static_cast<double>(static_cast<int64_t>(PowerOfTen(type.scale)));
  }
  std::array<char, 48> text;
  const char* end = fmt::format_to(text.data(), "{}e-{}", unscaled, type.scale);
  double value = 0;
  std::from_chars(text.data(), end, value);
  return value;
}

}  // namespace inlet
