#pragma once

#include <algorithm>
#include <chrono>

#include "runtime/api/clock.h"

namespace inlet {

/// A rate limiter tells a task how long to wait before it sends a sink more rows.
class RateLimiter {
 public:
  RateLimiter(double rows_per_second, const Clock& clock)
      : rows_per_second_(rows_per_second), clock_(clock) {}

  void Charge(int64_t rows) {
    // Time that went unused counts for a moment only, so that a pause is not followed by a burst.
    constexpr Duration kLongestCredit{100};
    const std::chrono::duration<double> cost(static_cast<double>(rows) / rows_per_second_);
    next_allowed_ = std::max(next_allowed_, clock_.Monotonic() - kLongestCredit) +
                    std::chrono::duration_cast<Clock::TimePoint::duration>(cost);
  }

  Duration pause() const {
    return std::max(Duration(0), std::chrono::ceil<Duration>(next_allowed_ - clock_.Monotonic()));
  }

 private:
  const double rows_per_second_;
  const Clock& clock_;
  Clock::TimePoint next_allowed_;
};

}  // namespace inlet
