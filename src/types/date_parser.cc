// The half of DatePattern that reads text. DateTimeFormatter is strict about widths, case and
// ranges. SimpleDateFormat is not, lets fields overflow into the next, and ignores what follows.
#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "types/date_pattern.h"
#include "types/date_pattern_part.h"
#include "types/number_text.h"
#include "types/time_text.h"

namespace inlet {
namespace {

using enum DateField;
using Part = DatePatternPart;
using Parts = std::span<const Part>;
using Style = Part::Style;

/// The names that SimpleDateFormat and DateTimeFormatter read in the United States.
constexpr std::pair<std::string_view, int> kZoneHours[] = {
    {"EST", -5}, {"EDT", -4}, {"CST", -6}, {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8},
    {"PDT", -7}, {"CET", 1},  {"CEST", 2}, {"BST", 1},  {"JST", 9},  {"KST", 9},  {"HKT", 8}};

class FieldValues {
 public:
  bool Has(DateField field) const { return (present_ >> Index(field) & 1) != 0; }
  int64_t Get(DateField field, int64_t otherwise = 0) const {
    return Has(field) ? values_[Index(field)] : otherwise;
  }
  void Set(DateField field, int64_t value) {
    present_ |= uint64_t{1} << Index(field);
    values_[Index(field)] = value;
  }
  bool IsWithin(DateField field, int64_t min, int64_t max) const {
    return Get(field, min) >= min && Get(field, min) <= max;
  }

 private:
  static size_t Index(DateField field) { return static_cast<size_t>(field); }

  uint64_t present_ = 0;
  std::array<int64_t, static_cast<size_t>(kGmtOffset) + 1> values_ = {};
};

bool HasFixedWidth(const Part& part) {
  if (part.style != Style::kNumber) return false;
  if (part.field == kFraction) return true;
  return part.width == (part.field == kDayOfYear ? 3 : 2);
}

/// SimpleDateFormat puts a two-digit year within 80 years before and 20 after today.
int64_t ExpandShortYear(int64_t year) {
  static const int64_t first = CivilFromDays(NowMillis() / kMillisPerDay).year - 80;
  return first + FloorMod(year - first, 100);
}

/// The index of the bracket that closes the section which `parts` are the inside and the rest of.
size_t SectionEnd(Parts parts) {
  size_t index = 0;
  for (int depth = 1; index < parts.size(); ++index) {
    if (parts[index].field == kOptionalStart) ++depth;
    if (parts[index].field == kOptionalEnd && --depth == 0) break;
  }
  return index;
}

class FieldReader {
 public:
  FieldReader(std::string_view text, bool lenient) : text_(text), lenient_(lenient) {}

  bool Read(Parts parts) {
    for (size_t i = 0; i < parts.size(); ++i) {
      const Parts following = parts.subspan(i + 1);
      if (parts[i].field == kOptionalStart) {
        const size_t size = SectionEnd(following);
        if (FieldReader attempt = *this; attempt.Read(following.first(size))) *this = attempt;
        i += size + 1;
      } else if (!ReadPart(parts[i], following)) {
        return false;
      }
    }
    return true;
  }

  bool at_end() const { return text_.empty(); }
  const FieldValues& values() const { return values_; }
  const std::optional<TimeZone>& zone() const { return zone_; }

 private:
  bool ReadPart(const Part& part, Parts following) {
    if (part.field == kLiteral) return Accept(part.literal);
    while (lenient_ && (Accept(" ") || Accept("\t"))) {
    }
    if (part.style == Style::kNumber) {
      return lenient_ ? ReadLenientNumber(part, following) : ReadStrictNumber(part, following);
    }
    if (part.style == Style::kOther) return ReadZone(part);
    if (!lenient_) return ReadName(part.field, part.style);
    return ReadName(part.field, Style::kFullName) || ReadName(part.field, Style::kShortName);
  }

  bool ReadStrictNumber(const Part& part, Parts following) {
    const auto width = static_cast<size_t>(part.width);
    size_t digits = std::min(CountDigits(), width);
    if (!HasFixedWidth(part)) {
      // A number of any width leaves enough digits for those of fixed width that touch it.
      size_t reserved = 0;
      for (const Part& next : following) {
        if (!HasFixedWidth(next)) break;
        reserved += next.width;
      }
      digits = std::max(digits, CountDigits() - std::min(reserved, CountDigits()));
    }
    if (digits < width || (part.is_year() && width >= 4 && digits > width)) return false;
    std::optional<int64_t> value = TakeNumber(digits);
    if (!value) return false;
    if (part.is_year() && width == 2) *value += 2'000;
    if (part.field == kFraction) *value *= static_cast<int64_t>(PowerOfTen(9 - part.width));
    if (values_.Get(part.field, *value) != *value) return false;
    values_.Set(part.field, *value);
    return true;
  }

  bool ReadLenientNumber(const Part& part, Parts following) {
    const bool negative = Accept("-");
    size_t digits = CountDigits();
    if (!following.empty() && following.front().style == Style::kNumber) {
      if (text_.size() < static_cast<size_t>(part.width)) return false;
      digits = std::min<size_t>(digits, part.width);
    }
    std::optional<int64_t> value = TakeNumber(digits);
    if (!value) return false;
    if (part.is_year() && part.width <= 2 && digits == 2) value = ExpandShortYear(*value);
    // Java keeps the low 32 bits.
    values_.Set(part.field, static_cast<int32_t>(negative ? -*value : *value));
    return true;
  }

  bool ReadName(DateField field, Style style) {
    for (int value = 1;; ++value) {
      const std::string_view name = DateFieldName(field, style, value);
      if (name.empty()) return false;
      const std::string_view start = text_.substr(0, name.size());
      if (lenient_ ? EqualsIgnoreCase(start, name) : start == name) {
        text_.remove_prefix(name.size());
        values_.Set(field, value);
        return true;
      }
    }
  }

  bool ReadZone(const Part& part) {
    if (part.field == kOffsetOrZ) return Accept("Z") ? SetOffset(0) : ReadOffset(part.width);
    if (part.field == kOffset && !lenient_) return ReadOffset(part.width);
    if (Accept("GMT") || Accept("UTC")) return ReadOffset(3) || ReadOffset(1) || SetOffset(0);
    if (ReadOffset(lenient_ ? 2 : 3)) return true;
    for (const auto& [name, hours] : kZoneHours) {
      if (Accept(name)) return SetOffset(hours * 3'600);
    }
    const auto* end = std::ranges::find_if(
        text_, [](unsigned char c) { return std::isalpha(c) == 0 && c != '/' && c != '_'; });
    Result<TimeZone> zone = TimeZone::Find({text_.begin(), end});
    if (lenient_ || !zone.ok()) return false;
    text_ = {end, text_.end()};
    zone_ = *zone;
    return true;
  }

  /// By the width of `X`: `+08` or `+0830`, `+0800`, `+08:00`.
  bool ReadOffset(int width) {
    const bool has_colon = width == 3 || width == 5;
    size_t size = has_colon ? 6 : 5;
    if (width == 1 && (text_.size() < size || !ParseOffset(text_.substr(0, size)))) size = 3;
    const std::string_view start = text_.substr(0, size);
    const std::optional<int32_t> offset = ParseOffset(start);
    if (!offset || start.size() != size || has_colon != (start.find(':') == 3)) return false;
    text_.remove_prefix(size);
    return SetOffset(*offset);
  }

  bool SetOffset(int32_t seconds) {
    values_.Set(kOffset, seconds);
    return true;
  }

  bool Accept(std::string_view prefix) {
    if (!text_.starts_with(prefix)) return false;
    text_.remove_prefix(prefix.size());
    return true;
  }

  size_t CountDigits() const {
    return std::ranges::find_if(text_, [](char c) { return c < '0' || c > '9'; }) - text_.begin();
  }

  std::optional<int64_t> TakeNumber(size_t digits) {
    const std::optional<int64_t> value = ParseInteger(text_.substr(0, digits));
    text_.remove_prefix(digits);
    return value;
  }

  std::string_view text_;
  bool lenient_;
  FieldValues values_;
  std::optional<TimeZone> zone_;
};

/// The month and the day may overflow.
int64_t ResolveDays(const FieldValues& values) {
  const auto start_of = [](int64_t year) {
    return DaysFromCivil({.year = static_cast<int32_t>(year)});
  };
  const int64_t first = start_of(values.Get(kYear, 1970));
  if (values.Has(kDayOfYear) && !values.Has(kDayOfMonth)) return first + values.Get(kDayOfYear) - 1;
  if (values.Has(kWeekYear) && !values.Has(kYear)) {
    const int64_t sunday = EndOfWeek(start_of(values.Get(kWeekYear))) - 6;
    return sunday + 7 * (values.Get(kWeekOfYear, 1) - 1) + values.Get(kIsoWeekday, 7) % 7;
  }
  return AddMonths(first, values.Get(kMonth, 1) - 1) + values.Get(kDayOfMonth, 1) - 1;
}

int64_t ResolveHour(const FieldValues& values) {
  if (values.Has(kHourOfDay)) return values.Get(kHourOfDay);
  if (values.Has(kClockHourOfDay)) return values.Get(kClockHourOfDay) % 24;
  int64_t hour = values.Get(kClockHourOfAmPm, values.Get(kHourOfAmPm));
  if (hour == 12 && values.Has(kClockHourOfAmPm)) hour = 0;
  return hour + 12 * (values.Get(kAmPm, 1) - 1);
}

EpochTime Combine(int64_t days, int64_t hour, const FieldValues& values) {
  const int64_t nanos = values.Get(kFraction, values.Get(kNanoOfSecond)) +
                        values.Get(kMilliOfSecond, values.Get(kMilliOfDay)) * 1'000'000 +
                        values.Get(kNanoOfDay);
  return EpochTime::FromTicks(nanos, kNanosPerSecond)
      .PlusSeconds(((days * 24 + hour) * 60 + values.Get(kMinute)) * 60 + values.Get(kSecond));
}

bool AreInRange(const FieldValues& values) {
  return values.IsWithin(kYear, 1, 999'999) && values.IsWithin(kMonth, 1, 12) &&
         values.IsWithin(kDayOfMonth, 1, 31) &&
         values.IsWithin(kDayOfYear, 1, IsLeapYear(values.Get(kYear)) ? 366 : 365) &&
         values.IsWithin(kHourOfDay, 0, 24) && values.IsWithin(kClockHourOfDay, 0, 24) &&
         values.IsWithin(kHourOfAmPm, 0, 11) && values.IsWithin(kClockHourOfAmPm, 0, 12) &&
         values.IsWithin(kMinute, 0, 59) && values.IsWithin(kSecond, 0, 59) &&
         values.IsWithin(kNanoOfSecond, 0, kNanosPerSecond - 1) &&
         values.IsWithin(kMilliOfDay, 0, kMillisPerDay - 1) &&
         values.IsWithin(kNanoOfDay, 0, kSecondsPerDay * kNanosPerSecond - 1);
}

/// Fields that do not add up to a date or an hour, such as `YYYY` or `hh` alone, are ignored.
std::optional<EpochTime> ResolveStrictly(FieldValues values) {
  if (!AreInRange(values)) return std::nullopt;
  const bool is_whole_date = values.Has(kYear) && values.Has(kMonth) && values.Has(kDayOfMonth);
  if (!values.Has(kYear)) values.Set(kYear, 1970);
  const int last_day = DaysInMonth(values.Get(kYear), static_cast<int>(values.Get(kMonth, 1)));
  if (values.Get(kDayOfMonth) > last_day) values.Set(kDayOfMonth, last_day);
  const int64_t days = ResolveDays(values);
  if (is_whole_date && values.Get(kIsoWeekday, IsoDayOfWeek(days)) != IsoDayOfWeek(days)) {
    return std::nullopt;
  }
  const bool has_hour = values.Has(kHourOfDay) || values.Has(kClockHourOfDay) || values.Has(kAmPm);
  const EpochTime time = Combine(days, has_hour ? ResolveHour(values) : 0, values);
  if (time > EpochTime{.seconds = (days + 1) * kSecondsPerDay}) return std::nullopt;
  return time;
}

}  // namespace

std::optional<DatePattern::Parsed> DatePattern::Parse(std::string_view text) const {
  const bool lenient = dialect_ == Dialect::kSimpleDateFormat;
  FieldReader reader(text, lenient);
  if (!reader.Read(*parts_) || !(lenient || reader.at_end())) return std::nullopt;
  const FieldValues& values = reader.values();
  const std::optional<EpochTime> time =
      lenient ? Combine(ResolveDays(values), ResolveHour(values), values) : ResolveStrictly(values);
  if (!time) return std::nullopt;
  Parsed parsed = {.wall_clock = *time};
  if (reader.zone()) parsed.offset_seconds = reader.zone()->OffsetAtLocal(time->seconds);
  if (values.Has(kOffset)) parsed.offset_seconds = static_cast<int32_t>(values.Get(kOffset));
  return parsed;
}

}  // namespace inlet
