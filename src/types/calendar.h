// These follow the proleptic Gregorian calendar, as java.time does.
#pragma once

#include <compare>
#include <cstdint>

namespace inlet {

inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int64_t kMillisPerDay = kSecondsPerDay * 1'000;
inline constexpr int64_t kNanosPerSecond = 1'000'000'000;

/// These return the quotient rounded down, and its remainder. The divisor must be positive.
constexpr int64_t FloorDiv(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t FloorMod(int64_t value, int64_t divisor) {
  const int64_t remainder = value % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

struct CivilDate {
  int32_t year = 1970;
  int32_t month = 1;
  int32_t day = 1;
};

constexpr bool IsLeapYear(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

constexpr int DaysInMonth(int64_t year, int month) {
  if (month == 2) return IsLeapYear(year) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

constexpr bool IsValidDate(CivilDate date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         date.day <= DaysInMonth(date.year, date.month);
}

/// Returns the days since 1970-01-01. The month is 1 to 12; a day past its end runs into the next.
constexpr int64_t DaysFromCivil(CivilDate date) {
  // Years that start in March end with their leap day, and repeat every 400.
  const int64_t year = int64_t{date.year} - (date.month <= 2 ? 1 : 0);
  const int64_t year_of_era = FloorMod(year, 400);
  const int64_t day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + int64_t{date.day} - 1;
  return FloorDiv(year, 400) * 146'097 + year_of_era * 365 + year_of_era / 4 - year_of_era / 100 +
         day_of_year - 719'468;
}

constexpr CivilDate CivilFromDays(int64_t days) {
  const int64_t era = FloorDiv(days + 719'468, 146'097);
  const auto day = static_cast<uint32_t>(days + 719'468 - era * 146'097);
  const uint32_t year = (day - day / 1'460 + day / 36'524 - day / 146'096) / 365;
  const uint32_t day_of_year = day - (365 * year + year / 4 - year / 100);
  const uint32_t month = (5 * day_of_year + 2) / 153;
  return {.year = static_cast<int32_t>(era * 400 + year + (month >= 10 ? 1 : 0)),
          .month = static_cast<int32_t>((month + 2) % 12 + 1),
          .day = static_cast<int32_t>(day_of_year - (153 * month + 2) / 5 + 1)};
}

/// Returns the day of the week, where Monday is 1 and Sunday 7.
constexpr int IsoDayOfWeek(int64_t days) { return static_cast<int>(FloorMod(days + 3, 7)) + 1; }

/// Returns the day of the year, where January 1 is 1.
constexpr int DayOfYear(int64_t days) {
  return static_cast<int>(days - DaysFromCivil({.year = CivilFromDays(days).year})) + 1;
}

/// Adds months to a date. A day that the new month lacks becomes its last.
constexpr int64_t AddMonths(int64_t days, int64_t months) {
  CivilDate date = CivilFromDays(days);
  const int64_t index = int64_t{date.year} * 12 + date.month - 1 + months;
  date.year = static_cast<int32_t>(FloorDiv(index, 12));
  date.month = static_cast<int32_t>(FloorMod(index, 12)) + 1;
  const int last = DaysInMonth(date.year, date.month);
  if (date.day > last) date.day = last;
  return DaysFromCivil(date);
}

/// Returns how many ticks, the units of a timestamp's Arrow form, make a second.
constexpr int64_t TicksPerSecond(int precision) {
  return precision <= 6 ? 1'000'000 : kNanosPerSecond;
}

/// An EpochTime is the time since 1970-01-01 00:00: on a wall clock, or in UTC for an instant.
struct EpochTime {
  int64_t seconds = 0;
  /// The nanoseconds are 0 to 999,999,999, also before 1970.
  int32_t nanos = 0;

  static constexpr EpochTime FromTicks(int64_t ticks, int64_t ticks_per_second) {
    return {.seconds = FloorDiv(ticks, ticks_per_second),
            .nanos = static_cast<int32_t>(FloorMod(ticks, ticks_per_second) *
                                          (kNanosPerSecond / ticks_per_second))};
  }
  static constexpr EpochTime FromMillis(int64_t millis) { return FromTicks(millis, 1'000); }

  /// Returns false if the time does not fit 64 bits in that unit.
  constexpr bool ToTicks(int64_t ticks_per_second, int64_t* ticks) const {
    return !__builtin_mul_overflow(seconds, ticks_per_second, ticks) &&
           !__builtin_add_overflow(*ticks, nanos / (kNanosPerSecond / ticks_per_second), ticks);
  }
  constexpr int64_t millis() const { return seconds * 1'000 + nanos / 1'000'000; }
  constexpr int64_t days() const { return FloorDiv(seconds, kSecondsPerDay); }
  constexpr int32_t second_of_day() const {
    return static_cast<int32_t>(FloorMod(seconds, kSecondsPerDay));
  }

  constexpr EpochTime PlusSeconds(int64_t amount) const { return {seconds + amount, nanos}; }
  /// Keeps `precision` digits of the fraction.
  constexpr EpochTime Truncate(int precision) const {
    int32_t unit = 1;
    for (int digit = precision; digit < 9; ++digit) unit *= 10;
    return {seconds, nanos - nanos % unit};
  }

  auto operator<=>(const EpochTime&) const = default;
};

}  // namespace inlet
