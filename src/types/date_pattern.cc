#include "types/date_pattern.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <utility>

#include "base/text.h"
#include "types/date_pattern_part.h"
#include "types/number_text.h"
#include "types/time_text.h"

namespace inlet {
namespace {

using enum DateField;
using Dialect = DatePattern::Dialect;
using Part = DatePatternPart;
using Style = Part::Style;

struct Letter {
  char letter;
  DateField field;
  /// DateTimeFormatter refuses longer runs.
  int max_width = 2;
};

constexpr Letter kSharedLetters[] = {{'G', kEra, 5},         {'y', kYear, 19},
                                     {'Y', kWeekYear, 19},   {'M', kMonth, 5},
                                     {'L', kMonth, 5},       {'w', kWeekOfYear},
                                     {'W', kWeekOfMonth, 1}, {'D', kDayOfYear, 3},
                                     {'d', kDayOfMonth},     {'F', kWeekdayInMonth, 1},
                                     {'E', kIsoWeekday, 5},  {'a', kAmPm, 1},
                                     {'H', kHourOfDay},      {'k', kClockHourOfDay},
                                     {'K', kHourOfAmPm},     {'h', kClockHourOfAmPm},
                                     {'m', kMinute},         {'s', kSecond},
                                     {'z', kZoneName, 4},    {'Z', kOffset, 5},
                                     {'X', kOffsetOrZ, 5}};
constexpr Letter kFormatterLetters[] = {
    {'u', kYear, 19},        {'Q', kQuarter, 5},  {'q', kQuarter, 5},     {'e', kLocalWeekday, 5},
    {'c', kLocalWeekday, 5}, {'S', kFraction, 9}, {'A', kMilliOfDay, 19}, {'n', kNanoOfSecond, 19},
    {'N', kNanoOfDay, 19},   {'V', kZoneId},      {'x', kOffset, 5},      {'O', kGmtOffset, 4}};
constexpr Letter kSimpleLetters[] = {{'u', kIsoWeekday}, {'S', kMilliOfSecond}};

const Letter* FindLetter(char letter, Dialect dialect) {
  using Letters = std::span<const Letter>;
  const Letters own =
      dialect == Dialect::kSimpleDateFormat ? Letters(kSimpleLetters) : Letters(kFormatterLetters);
  for (const Letters letters : {Letters(kSharedLetters), own}) {
    const auto found = std::ranges::find(letters, letter, &Letter::letter);
    if (found != letters.end()) return &*found;
  }
  return nullptr;
}

Style StyleOf(const Letter& letter, int width, Dialect dialect) {
  if (letter.field >= kZoneId) return Style::kOther;
  const bool always_named = letter.letter == 'G' || letter.letter == 'E' || letter.letter == 'a';
  const bool named_if_wide =
      letter.field == kMonth || letter.field == kQuarter || letter.field == kLocalWeekday;
  if (!always_named && (!named_if_wide || width < 3)) return Style::kNumber;
  if (width <= 3) return Style::kShortName;
  return width == 4 || dialect == Dialect::kSimpleDateFormat ? Style::kFullName : Style::kInitial;
}

/// `Z` is a short way to write other letters, by its width.
Part ExpandOffsetLetter(int width, Dialect dialect) {
  if (width <= 3 || dialect == Dialect::kSimpleDateFormat) return {.field = kOffset, .width = 2};
  return {.field = width == 4 ? kGmtOffset : kOffsetOrZ, .width = width};
}

Result<Part> TakeField(std::string_view* pattern, Dialect dialect) {
  const char c = pattern->front();
  const std::string_view run = pattern->substr(0, pattern->find_first_not_of(c));
  pattern->remove_prefix(run.size());
  const auto width = static_cast<int>(run.size());
  const Letter* letter = FindLetter(c, dialect);
  if (letter == nullptr) return Error("'{}' is not a pattern letter; quote it, as in ''{}''", c, c);
  if (dialect == Dialect::kDateTimeFormatter ? width > letter->max_width : c == 'X' && width > 3) {
    return Error("too many pattern letters in '{}'", Excerpt(run));
  }
  if (c == 'Z') return ExpandOffsetLetter(width, dialect);
  return Part{.field = letter->field, .style = StyleOf(*letter, width, dialect), .width = width};
}

/// Takes `'text'`, in which two quotes stand for one, or just two quotes.
Result<Part> TakeQuoted(std::string_view* pattern) {
  if (pattern->starts_with("''")) {
    pattern->remove_prefix(2);
    return Part{.literal = "'"};
  }
  Part part;
  while (true) {
    const size_t end = pattern->find('\'', 1);
    if (end == std::string_view::npos) return Error("a quote is not closed");
    part.literal += pattern->substr(1, end - 1);
    pattern->remove_prefix(end + 1);
    if (!pattern->starts_with('\'')) return part;
    part.literal += '\'';
  }
}

Result<Part> TakePart(std::string_view* pattern, Dialect dialect) {
  const char c = pattern->front();
  if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) return TakeField(pattern, dialect);
  if (c == '\'') return TakeQuoted(pattern);
  pattern->remove_prefix(1);
  if (dialect == Dialect::kDateTimeFormatter) {
    if (c == '[') return Part{.field = kOptionalStart};
    if (c == ']') return Part{.field = kOptionalEnd};
    if (c == '{' || c == '}' || c == '#') return Error("'{}' is reserved; quote it", c);
  }
  return Part{.literal = std::string(1, c)};
}

Result<std::vector<Part>> SplitPattern(std::string_view pattern, Dialect dialect) {
  constexpr int kMaxNesting = 32;
  std::vector<Part> parts;
  int depth = 0;
  while (!pattern.empty()) {
    ARROW_ASSIGN_OR_RAISE(Part part, TakePart(&pattern, dialect));
    if (part.field == kOptionalStart && ++depth > kMaxNesting) return Error("too many '['");
    if (part.field == kOptionalEnd && --depth < 0) return Error("']' has no '['");
    parts.push_back(std::move(part));
  }
  return parts;
}

int64_t GranularityOf(const Part& part) {
  if (part.field < kAmPm || part.field >= kZoneId) return kSecondsPerDay;
  if (part.field < kMinute) return 3'600;
  if (part.field == kMinute) return 60;
  return part.field == kSecond ? 1 : 0;
}

int64_t FieldValue(DateField field, EpochTime time, CivilDate date) {
  const int64_t days = time.days();
  const int64_t second = time.second_of_day();
  const int64_t hour = second / 3'600;
  switch (field) {
    case kEra:
      return date.year > 0 ? 2 : 1;
    case kYear:
      return date.year > 0 ? date.year : 1 - date.year;
    case kWeekYear:
      return CivilFromDays(EndOfWeek(days)).year;
    case kQuarter:
      return (date.month + 2) / 3;
    case kMonth:
      return date.month;
    case kWeekOfYear:
      return (DayOfYear(EndOfWeek(days)) + 6) / 7;
    case kWeekOfMonth:
      return (date.day + EndOfWeek(days) - days + 6) / 7;
    case kDayOfYear:
      return DayOfYear(days);
    case kDayOfMonth:
      return date.day;
    case kWeekdayInMonth:
      return (date.day + 6) / 7;
    case kIsoWeekday:
      return IsoDayOfWeek(days);
    case kLocalWeekday:
      return IsoDayOfWeek(days) % 7 + 1;
    case kAmPm:
      return hour / 12 + 1;
    case kHourOfDay:
      return hour;
    case kClockHourOfDay:
      return hour == 0 ? 24 : hour;
    case kHourOfAmPm:
      return hour % 12;
    case kClockHourOfAmPm:
      return (hour + 11) % 12 + 1;
    case kMinute:
      return second / 60 % 60;
    case kSecond:
      return second % 60;
    case kMilliOfSecond:
      return time.nanos / 1'000'000;
    case kMilliOfDay:
      return second * 1'000 + time.nanos / 1'000'000;
    case kNanoOfDay:
      return second * kNanosPerSecond + time.nanos;
    default:
      return time.nanos;
  }
}

void AppendNumber(const Part& part, int64_t value, Dialect dialect, std::string* out) {
  if (part.field == kFraction) {
    value /= static_cast<int64_t>(PowerOfTen(9 - part.width));
  } else if (part.is_year() && part.width == 2) {
    value = FloorMod(value, 100);
  } else if (part.is_year() && dialect == Dialect::kDateTimeFormatter && part.width >= 4 &&
             value >= PowerOfTen(part.width)) {
    out->push_back('+');
  }
  AppendPadded(value, part.width, out);
}

void AppendZoneOffset(const Part& part, int32_t offset, std::string* out) {
  if (part.field == kGmtOffset) out->append("GMT");
  if (offset == 0 && part.field != kOffset) {
    if (part.field == kOffsetOrZ) out->push_back('Z');
    return;
  }
  const size_t start = out->size();
  const bool has_colon = part.field == kGmtOffset || part.width >= 3;
  AppendOffset(offset, has_colon && (part.width != 4 || part.field == kGmtOffset) ? ":" : "", out);
  if (part.width != 1) return;
  if (offset % 3'600 == 0) out->resize(start + 3);
  if (part.field == kGmtOffset && (*out)[start + 1] == '0') out->erase(start + 1, 1);
}

}  // namespace

std::string_view DateFieldName(DateField field, Style style, int64_t value) {
  static constexpr std::string_view kMonths[] = {"January",   "February", "March",    "April",
                                                 "May",       "June",     "July",     "August",
                                                 "September", "October",  "November", "December"};
  static constexpr std::string_view kWeekdays[] = {"Sunday",   "Monday", "Tuesday",  "Wednesday",
                                                   "Thursday", "Friday", "Saturday", "Sunday"};
  static constexpr std::string_view kQuarters[] = {"1st quarter", "2nd quarter", "3rd quarter",
                                                   "4th quarter"};
  static constexpr std::string_view kShortQuarters[] = {"Q1", "Q2", "Q3", "Q4"};
  static constexpr std::string_view kEras[] = {"BC", "AD"};
  static constexpr std::string_view kHalves[] = {"AM", "PM"};
  std::span<const std::string_view> names = kHalves;
  if (field == kMonth) names = kMonths;
  if (field == kLocalWeekday) names = std::span(kWeekdays).first(7);
  if (field == kIsoWeekday) names = std::span(kWeekdays).last(7);
  if (field == kQuarter) names = style == Style::kShortName ? kShortQuarters : kQuarters;
  if (field == kEra) names = kEras;
  if (value > std::ssize(names)) return {};
  const std::string_view name = names[value - 1];
  return style == Style::kFullName ? name : name.substr(0, style == Style::kInitial ? 1 : 3);
}

Result<DatePattern> DatePattern::Compile(std::string_view pattern, Dialect dialect) {
  Result<std::vector<Part>> parts = SplitPattern(pattern, dialect);
  if (!parts.ok()) {
    return WithContext(parts.status(), fmt::format("invalid date pattern '{}'", Excerpt(pattern)));
  }
  DatePattern result;
  result.dialect_ = dialect;
  result.granularity_seconds_ = kSecondsPerDay;
  for (const Part& part : *parts) {
    result.granularity_seconds_ = std::min(result.granularity_seconds_, GranularityOf(part));
  }
  result.parts_ = std::make_shared<const std::vector<Part>>(std::move(*parts));
  return result;
}

void DatePattern::Format(EpochTime instant, const TimeZone& zone, std::string* out) const {
  const int32_t offset = zone.OffsetAtInstant(instant.seconds);
  const EpochTime time = instant.PlusSeconds(offset);
  const CivilDate date = CivilFromDays(time.days());
  for (const Part& part : *parts_) {
    if (part.field <= kOptionalEnd) {
      out->append(part.literal);
    } else if (part.style == Style::kNumber) {
      AppendNumber(part, FieldValue(part.field, time, date), dialect_, out);
    } else if (part.style != Style::kOther) {
      out->append(DateFieldName(part.field, part.style, FieldValue(part.field, time, date)));
    } else if (part.field == kZoneId) {
      out->append(zone.id());
    } else if (part.field == kZoneName) {
      out->append(zone.AbbreviationAt(instant.seconds));
    } else {
      AppendZoneOffset(part, offset, out);
    }
  }
}

}  // namespace inlet
