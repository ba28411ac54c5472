#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "runtime/api/clock.h"
#include "types/time_zone.h"

namespace inlet {

/// An event-time frame relates a job's watermarks to the clock. A watermark is an instant, or else
/// a wall clock that is read in `zone`.
struct EventTimeFrame {
  /// One wrong event time must not pass every later partition, so no watermark is further ahead.
  Duration max_ahead = std::chrono::days(1);
  TimeZone zone;
  const Clock* clock = &SystemClock();

  /// Returns the highest watermark that counts now.
  int64_t Highest(bool is_instant) const;
  /// Returns how far a watermark is behind the clock, in milliseconds.
  int64_t Delay(int64_t millis, bool is_instant) const;
  /// Returns a watermark as text for people.
  std::string Format(int64_t millis, bool is_instant) const;
};

}  // namespace inlet
