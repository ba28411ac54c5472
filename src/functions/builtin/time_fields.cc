#include <algorithm>
#include <string>

#include "functions/registry.h"
#include "functions/time_unit.h"
#include "types/number_text.h"

namespace inlet {
namespace {

using enum TypeId;

int64_t YearOf(EpochTime time) { return CivilFromDays(time.days()).year; }

/// An ISO week belongs to the year of its Thursday.
int64_t ThursdayOf(EpochTime time) { return time.days() + 4 - IsoDayOfWeek(time.days()); }

struct TimeField {
  std::string_view name;
  int64_t (*extract)(EpochTime);
  bool needs_date = true;
};

constexpr TimeField kFields[] = {
    {"MILLENNIUM", [](EpochTime t) { return (YearOf(t) + 999) / 1'000; }},
    {"CENTURY", [](EpochTime t) { return (YearOf(t) + 99) / 100; }},
    {"DECADE", [](EpochTime t) { return YearOf(t) / 10; }},
    {"YEAR", YearOf},
    {"ISOYEAR", [](EpochTime t) -> int64_t { return CivilFromDays(ThursdayOf(t)).year; }},
    {"QUARTER", [](EpochTime t) -> int64_t { return (CivilFromDays(t.days()).month + 2) / 3; }},
    {"MONTH", [](EpochTime t) -> int64_t { return CivilFromDays(t.days()).month; }},
    {"WEEK", [](EpochTime t) -> int64_t { return (DayOfYear(ThursdayOf(t)) + 6) / 7; }},
    {"DOY", [](EpochTime t) -> int64_t { return DayOfYear(t.days()); }},
    {"DAY", [](EpochTime t) -> int64_t { return CivilFromDays(t.days()).day; }},
    {"DOW", [](EpochTime t) -> int64_t { return IsoDayOfWeek(t.days()) % 7 + 1; }},
    {"ISODOW", [](EpochTime t) -> int64_t { return IsoDayOfWeek(t.days()); }},
    {"EPOCH", [](EpochTime t) { return t.millis() / 1'000; }, false},
    {"HOUR", [](EpochTime t) -> int64_t { return t.second_of_day() / 3'600; }, false},
    {"MINUTE", [](EpochTime t) -> int64_t { return t.second_of_day() / 60 % 60; }, false},
    {"SECOND", [](EpochTime t) -> int64_t { return t.second_of_day() % 60; }, false},
    {"MILLISECOND", [](EpochTime t) -> int64_t { return t.nanos / 1'000'000; }, false},
    {"MICROSECOND", [](EpochTime t) -> int64_t { return t.nanos / 1'000; }, false},
    {"NANOSECOND", [](EpochTime t) -> int64_t { return t.nanos; }, false},
};

Status NoSuchField(std::string_view name, const Type& type) {
  return Error("a value of type {} has no {}", type.WithNullable(true).ToString(), name);
}

/// Dates, times of day and instants are all read as a wall clock.
Status ConvertToWallClock(Call& call, size_t index) {
  return call.Convert(index, Type::Timestamp(std::max(call.type(index).precision, 3)));
}

Term ExtractFromInterval(Call& call, std::string_view name, size_t index) {
  const Type type = call.type(index);
  ARROW_ASSIGN_OR_RAISE(const TimeUnit unit, FindTimeUnit(name, call.name));
  if ((unit.months > 0) != (type.id == kIntervalYearMonth)) return NoSuchField(name, type);
  if (unit.months > 0) {
    return call.PerRow([months = unit.months](int32_t total) -> int64_t {
      if (months == 3) return (total % 12 - 1) / 3 + 1;
      return months == 1 ? total % 12 : total / months;
    });
  }
  // What the larger units leave over.
  const int64_t whole = name == "HOUR"                 ? kNanosPerDay
                        : unit.nanos < kNanosPerSecond ? kNanosPerSecond
                                                       : 60 * unit.nanos;
  return call.PerRow([size = unit.nanos, whole](int64_t millis) {
    const Int128 nanos = Int128{millis} * kNanosPerMilli;
    return static_cast<int64_t>((size >= kNanosPerDay ? nanos : nanos % whole) / size);
  });
}

Term Extract(Call& call, std::string_view name, size_t index) {
  if (call.type(index).id >= kIntervalYearMonth) return ExtractFromInterval(call, name, index);
  const auto* field = std::ranges::find(kFields, name, &TimeField::name);
  if (field == std::end(kFields) || (field->needs_date && call.type(index).id == kTime)) {
    return NoSuchField(name, call.type(index));
  }
  ARROW_RETURN_NOT_OK(ConvertToWallClock(call, index));
  return call.PerRow(field->extract);
}

Term BindExtract(Call& call) { return Extract(call, call.symbol(0), 1); }

std::vector<Overload> Extracting(std::string_view name) {
  const Binder bind = [name](Call& call) { return Extract(call, name, 0); };
  return {{"(DATETIME) -> BIGINT", bind}, {"(INTERVAL) -> BIGINT", bind}};
}

/// As in Flink, the time of day is ignored, so noon on the first of a month rounds up to itself.
int64_t RoundDays(int64_t days, const TimeUnit& unit, bool up) {
  if (unit.months == 0) {
    const int64_t sunday = days - IsoDayOfWeek(days) % 7;
    return up && sunday < days ? sunday + 7 : sunday;
  }
  const CivilDate date = CivilFromDays(days);
  // Centuries and millennia start with their year 1.
  const int64_t months = int64_t{date.year - (unit.months > 120 ? 1 : 0)} * 12 + date.month - 1;
  const int64_t start = AddMonths(days - date.day + 1, -FloorMod(months, unit.months));
  return up && start < days ? AddMonths(start, unit.months) : start;
}

EpochTime RoundTime(EpochTime time, const TimeUnit& unit, bool up) {
  if (unit.months > 0 || unit.nanos > kNanosPerDay) {
    return {.seconds = RoundDays(time.days(), unit, up) * kSecondsPerDay};
  }
  const int64_t nanos = time.second_of_day() * kNanosPerSecond + time.nanos;
  const int64_t rounded = (nanos + (up ? unit.nanos - 1 : 0)) / unit.nanos * unit.nanos;
  return EpochTime::FromTicks(rounded, kNanosPerSecond).PlusSeconds(time.days() * kSecondsPerDay);
}

Term BindRoundTime(Call& call) {
  ARROW_ASSIGN_OR_RAISE(const TimeUnit unit, FindTimeUnit(call.symbol(1), call.name));
  const bool up = call.name != "FLOOR";
  const Type type = call.type(0);
  if (type.id == kTime && (unit.months > 0 || unit.nanos > kNanosPerDay)) {
    return NoSuchField(unit.name, type);
  }
  if (!type.is_timestamp()) ARROW_RETURN_NOT_OK(ConvertToWallClock(call, 0));
  // An instant keeps its own offset, even if the zone's differs at the rounded time.
  const TimeZone zone = type.id == kTimestampLtz ? call.context.zone : TimeZone();
  return call.Cast(call.Returning(call.type(0)).PerRow([=](EpochTime time) {
    const int32_t offset = zone.OffsetAtInstant(time.seconds);
    return RoundTime(time.PlusSeconds(offset), unit, up).PlusSeconds(-offset);
  }),
                   type);
}

}  // namespace

Family TimeFieldFunctions() {
  return {
      "Parts of a time",
      {
          {"EXTRACT",
           "One field: MILLENNIUM down to NANOSECOND, DOW, ISODOW, DOY, ISOYEAR or EPOCH.",
           "EXTRACT(DAY FROM DATE '2026-03-05') = 5",
           {{"(KEYWORD, DATETIME) -> BIGINT", BindExtract},
            {"(KEYWORD, INTERVAL) -> BIGINT", BindExtract}}},
          {"YEAR", "The year.", "YEAR(DATE '2026-03-05') = 2026", Extracting("YEAR")},
          {"QUARTER", "The quarter, 1 to 4.", "QUARTER(DATE '2026-03-05') = 1",
           Extracting("QUARTER")},
          {"MONTH", "The month, 1 to 12.", "MONTH(DATE '2026-03-05') = 3", Extracting("MONTH")},
          {"WEEK", "The ISO week, 1 to 53.", "WEEK(DATE '2026-03-05') = 10", Extracting("WEEK")},
          {"DAYOFYEAR", "The day of the year, from 1.", "DAYOFYEAR(DATE '2026-03-05') = 64",
           Extracting("DOY")},
          {"DAYOFMONTH", "The day of the month.", "DAYOFMONTH(DATE '2026-03-05') = 5",
           Extracting("DAY")},
          {"DAYOFWEEK", "The day of the week; Sunday is 1.", "DAYOFWEEK(DATE '2026-03-05') = 5",
           Extracting("DOW")},
          {"HOUR", "The hour, 0 to 23.", "HOUR(TIME '10:59:58') = 10", Extracting("HOUR")},
          {"MINUTE", "The minute.", "MINUTE(TIME '10:59:58') = 59", Extracting("MINUTE")},
          {"SECOND", "The second.", "SECOND(TIME '10:59:58') = 58", Extracting("SECOND")},
          {"FLOOR",
           "The start of the unit that the time is in. Weeks start on Sunday.",
           "FLOOR(TIME '10:59:58' TO HOUR) = TIME '10:00:00'",
           {{"(DATETIME, KEYWORD) -> DATETIME", BindRoundTime}}},
          {"CEIL, CEILING",
           "The time, rounded up to the start of a unit.",
           "CEIL(TIME '10:59:58' TO HOUR) = TIME '11:00:00'",
           {{"(DATETIME, KEYWORD) -> DATETIME", BindRoundTime}}},
      }};
}

}  // namespace inlet
