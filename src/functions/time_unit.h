#pragma once

#include <cstdint>
#include <string_view>

#include "base/status.h"
#include "types/calendar.h"

namespace inlet {

inline constexpr int64_t kNanosPerMilli = 1'000'000;
inline constexpr int64_t kNanosPerDay = kSecondsPerDay * kNanosPerSecond;

/// A TimeUnit is a length of time from MILLENNIUM to NANOSECOND. One of the two amounts is zero.
struct TimeUnit {
  std::string_view name;
  int64_t months = 0;
  int64_t nanos = 0;
};

inline Result<TimeUnit> FindTimeUnit(std::string_view name, std::string_view function) {
  static constexpr TimeUnit kUnits[] = {{"MILLENNIUM", 12'000},
                                        {"CENTURY", 1'200},
                                        {"DECADE", 120},
                                        {"YEAR", 12},
                                        {"QUARTER", 3},
                                        {"MONTH", 1},
                                        {"WEEK", 0, 7 * kNanosPerDay},
                                        {"DAY", 0, kNanosPerDay},
                                        {"HOUR", 0, 3'600 * kNanosPerSecond},
                                        {"MINUTE", 0, 60 * kNanosPerSecond},
                                        {"SECOND", 0, kNanosPerSecond},
                                        {"MILLISECOND", 0, kNanosPerMilli},
                                        {"MICROSECOND", 0, 1'000},
                                        {"NANOSECOND", 0, 1}};
  for (const TimeUnit& unit : kUnits) {
    if (unit.name == name) return unit;
  }
  return Error("{} does not take the unit {}", function, name);
}

}  // namespace inlet
