#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "base/units.h"

namespace inlet {

/// A clock gives a running job its time, so that tests can move time instead of sleeping. It is
/// thread-safe.
class Clock {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  virtual ~Clock() = default;
  /// Returns the wall clock, in milliseconds since the epoch.
  virtual int64_t WallMillis() const = 0;
  /// Returns a time that never goes back, for measuring intervals.
  virtual TimePoint Monotonic() const = 0;
};

const Clock& SystemClock();

/// A manual clock stands still until it is advanced.
class ManualClock : public Clock {
 public:
  explicit ManualClock(int64_t wall_millis = 0) : millis_(wall_millis) {}

  int64_t WallMillis() const override { return millis_; }
  TimePoint Monotonic() const override { return TimePoint(Duration(millis_)); }
  void Advance(Duration time) { millis_ += time.count(); }

 private:
  std::atomic<int64_t> millis_;
};

}  // namespace inlet
