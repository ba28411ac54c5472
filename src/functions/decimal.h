// These are Flink's rules for DECIMAL. A result that does not fit its type is NULL.
#pragma once

#include <compare>
#include <optional>

#include "types/number_text.h"
#include "types/type.h"

namespace inlet {

inline constexpr int kMaxDecimalPrecision = 38;

/// Returns the DECIMAL that holds every value of an integer type, or a DECIMAL as it is.
Type AsDecimal(const Type& type);

Type DecimalSumType(const Type& left, const Type& right);
Type DecimalProductType(const Type& left, const Type& right);
Type DecimalQuotientType(const Type& left, const Type& right);
Type DecimalRemainderType(const Type& left, const Type& right);

/// DecimalArithmetic computes exactly with unscaled values of two types, and rounds half up to a
/// third.
class DecimalArithmetic {
 public:
  DecimalArithmetic(const Type& left, const Type& right, const Type& result)
      : left_scale_(left.scale),
        right_scale_(right.scale),
        precision_(result.precision),
        scale_(result.scale) {}

  std::optional<Int128> Add(Int128 left, Int128 right) const;
  std::optional<Int128> Multiply(Int128 left, Int128 right) const;
  /// `right` is not zero.
  std::optional<Int128> Divide(Int128 left, Int128 right) const;
  std::optional<Int128> Remainder(Int128 left, Int128 right) const;
  std::strong_ordering Compare(Int128 left, Int128 right) const;

 private:
  int left_scale_;
  int right_scale_;
  int precision_;
  int scale_;
};

double DecimalToDouble(Int128 unscaled, const Type& type);

}  // namespace inlet
