#pragma once

#include <optional>

#include "types/number_text.h"

namespace inlet {

/// A decimal sum adds up unscaled values in 256 bits, so that it may pass 38 digits and come back.
/// It has the layout of Arrow's decimal256.
class DecimalSum {
 public:
  DecimalSum() = default;
  explicit DecimalSum(Int128 value) : low_(value), high_(value < 0 ? -1 : 0) {}

  DecimalSum& operator+=(const DecimalSum& other) {
    high_ += other.high_ + (__builtin_add_overflow(low_, other.low_, &low_) ? 1 : 0);
    return *this;
  }

  DecimalSum& operator-=(const DecimalSum& other) {
    high_ -= other.high_ + (__builtin_sub_overflow(low_, other.low_, &low_) ? 1 : 0);
    return *this;
  }

  /// Returns the sum, unless it has more digits than this.
  std::optional<Int128> Narrow(int precision) const {
    const auto value = static_cast<Int128>(low_);
    const Int128 limit = PowerOfTen(precision);
    if (high_ != (value < 0 ? -1 : 0) || value >= limit || value <= -limit) return std::nullopt;
    return value;
  }

 private:
  unsigned __int128 low_ = 0;
  Int128 high_ = 0;
};

}  // namespace inlet
