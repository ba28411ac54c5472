#include "operators/window/window_clock.h"

#include "types/calendar.h"

namespace inlet {

int64_t WindowClock::ToWallClock(int64_t time) const {
  return zone ? time + int64_t{1000} * zone->OffsetAtInstant(FloorDiv(time, 1000)) : time;
}

int64_t WindowClock::FireTime(int64_t end) const {
  if (!zone) return end - 1;
  int64_t high = end - 1 - int64_t{1000} * zone->LaterOffsetAtLocal(FloorDiv(end - 1, 1000));
  // A window that ends in skipped time fires when the clock jumps.
  int64_t low = high - (ToWallClock(high) - (end - 1));
  while (high - low > 1) {
    const int64_t middle = low + (high - low) / 2;
    (ToWallClock(middle) < end ? low : high) = middle;
  }
  return low;
}

}  // namespace inlet
