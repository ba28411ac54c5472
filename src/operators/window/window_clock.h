#pragma once

#include <cstdint>
#include <optional>

#include "operators/keyed/keyed_spec.h"
#include "types/time_zone.h"

namespace inlet {

/// A window clock relates the bounds of windows, which are wall-clock times, to the time that fires
/// them. All are in milliseconds.
struct WindowClock {
  TimeDomain domain = TimeDomain::kEventTime;
  /// The zone is set if that time is an instant.
  std::optional<TimeZone> zone;

  bool operator==(const WindowClock& other) const {
    return domain == other.domain && zone.has_value() == other.zone.has_value();
  }

  int64_t ToWallClock(int64_t time) const;
  /// Returns the last time at which the wall clock is before `end`.
  int64_t FireTime(int64_t end) const;
};

}  // namespace inlet
