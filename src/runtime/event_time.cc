#include "runtime/event_time.h"

#include <algorithm>

#include "types/time_text.h"

namespace inlet {

int64_t EventTimeFrame::Highest(bool is_instant) const {
  constexpr Duration kBeyondAnyTimestamp = std::chrono::years(10'000);
  return Delay(0, is_instant) + std::min(max_ahead, kBeyondAnyTimestamp).count();
}

int64_t EventTimeFrame::Delay(int64_t millis, bool is_instant) const {
  const int64_t now = clock->WallMillis();
  return now + (is_instant ? 0 : int64_t{1000} * zone.OffsetAtInstant(now / 1000)) - millis;
}

std::string EventTimeFrame::Format(int64_t millis, bool is_instant) const {
  if (!is_instant) return FormatTimestampMillis(millis);
  const int64_t local = millis + int64_t{1000} * zone.OffsetAtInstant(millis / 1000);
  return fmt::format("{} {}", FormatTimestampMillis(local), zone.id());
}

}  // namespace inlet
