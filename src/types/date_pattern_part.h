// DatePattern's formatter and parser share these. Other modules do not use them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "types/calendar.h"

namespace inlet {

/// A DateField is what a pattern letter stands for, once the dialect is taken into account.
enum class DateField {
  kLiteral,
  kOptionalStart,
  kOptionalEnd,
  kEra,
  kYear,
  kWeekYear,
  kQuarter,
  kMonth,
  kWeekOfYear,
  kWeekOfMonth,
  kDayOfYear,
  kDayOfMonth,
  /// 2 on the second Tuesday of a month.
  kWeekdayInMonth,
  /// Monday is 1.
  kIsoWeekday,
  /// Sunday is 1.
  kLocalWeekday,
  kAmPm,
  kHourOfDay,
  kClockHourOfDay,
  kHourOfAmPm,
  kClockHourOfAmPm,
  kMinute,
  kSecond,
  kMilliOfSecond,
  kMilliOfDay,
  kNanoOfSecond,
  kNanoOfDay,
  kFraction,
  kZoneId,
  kZoneName,
  /// `Z` or `+08:00`.
  kOffsetOrZ,
  kOffset,
  /// `GMT+8`.
  kGmtOffset,
};

/// A DatePatternPart is a run of one pattern letter, or literal text.
struct DatePatternPart {
  enum class Style { kNumber, kShortName, kFullName, kInitial, kOther };

  DateField field = DateField::kLiteral;
  Style style = Style::kOther;
  /// The width is how often the letter is repeated.
  int width = 0;
  std::string literal;

  bool is_year() const { return field == DateField::kYear || field == DateField::kWeekYear; }
};

/// Returns the name of a field's value, such as `March`, or "" past the last. Values start at 1.
std::string_view DateFieldName(DateField field, DatePatternPart::Style style, int64_t value);

/// Returns the Saturday that ends a day's week. Its year is the week's year.
constexpr int64_t EndOfWeek(int64_t days) { return days + 6 - IsoDayOfWeek(days) % 7; }

}  // namespace inlet
