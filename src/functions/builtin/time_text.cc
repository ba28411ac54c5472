// Times to and from text and numbers. As in Flink, TIMESTAMP values use DateTimeFormatter's
// patterns, and all else SimpleDateFormat's.
#include "types/time_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "base/text.h"
#include "functions/decimal.h"
#include "functions/registry.h"
#include "types/date_pattern.h"

namespace inlet {
namespace {

using Dialect = DatePattern::Dialect;
using Text = std::optional<std::string_view>;

Result<Compiled<DatePattern>> PatternArgument(const Call& call, size_t index, Dialect dialect) {
  Compiled<DatePattern> pattern(call.ConstantText(index), [dialect](std::string_view text) {
    return DatePattern::Compile(text, dialect);
  });
  ARROW_RETURN_NOT_OK(pattern.status());
  return pattern;
}

const DatePattern& StandardPattern() {
  static const DatePattern pattern =
      DatePattern::Compile("yyyy-MM-dd HH:mm:ss", Dialect::kSimpleDateFormat).ValueOrDie();
  return pattern;
}

/// Formats each day, hour, minute or second once, whichever is the finest that the pattern shows.
/// Rows that follow one another in time cost a comparison; others, a lookup.
class CachingFormatter {
 public:
  CachingFormatter(DatePattern pattern, std::optional<TimeZone> zone)
      : pattern_(std::move(pattern)),
        zone_(std::move(zone)),
        span_(pattern_.granularity_seconds()) {}

  std::string_view operator()(EpochTime time) {
    const int32_t offset = zone_ ? zone_->OffsetAtInstant(time.seconds) : 0;
    const Entry& last = entries_[last_];
    const bool is_same = static_cast<uint64_t>(time.seconds + offset - last.start) < span_;
    return is_same && last.offset == offset ? last.text : LookUp(time, offset);
  }

 private:
  struct Entry {
    int64_t start = 0;
    /// No zone has this one.
    int32_t offset = std::numeric_limits<int32_t>::max();
    std::string text;
  };

  const std::string& LookUp(EpochTime time, int32_t offset) {
    const int64_t span = std::max<int64_t>(static_cast<int64_t>(span_), 1);
    const int64_t index = FloorDiv(time.seconds + offset, span);
    last_ = static_cast<uint64_t>(index) % entries_.size();
    Entry& entry = entries_[last_];
    if (span_ == 0 || entry.start != index * span || entry.offset != offset) {
      entry.start = index * span;
      entry.offset = offset;
      entry.text.clear();
      pattern_.Format(time, zone_ ? *zone_ : utc_, &entry.text);
    }
    return entry.text;
  }

  DatePattern pattern_;
  std::optional<TimeZone> zone_;
  TimeZone utc_;
  uint64_t span_;
  std::array<Entry, 256> entries_;
  size_t last_ = 0;
};

/// `to_time` gives the instant of the first argument; the second is the pattern.
template <typename Input, typename ToTime>
Term BindFormat(Call& call, Dialect dialect, const std::optional<TimeZone>& zone, ToTime to_time) {
  ARROW_ASSIGN_OR_RAISE(auto pattern, PatternArgument(call, 1, dialect));
  if (call.ConstantText(1)) {
    return call.PerRow([format = CachingFormatter(*pattern.For(""), zone),
                        to_time](Input input) mutable { return format(to_time(input)); });
  }
  return call.PerRow([pattern, zone = zone.value_or(TimeZone()), to_time](
                         Input input, std::string_view text,
                         std::string& out) mutable -> Result<std::string_view> {
    const Result<DatePattern>& compiled = pattern.For(text);
    ARROW_RETURN_NOT_OK(compiled);
    compiled->Format(to_time(input), zone, &out);
    return out;
  });
}

Term BindFormatTimestamp(Call& call) {
  if (call.type(0).id == TypeId::kDate) ARROW_RETURN_NOT_OK(call.Convert(0, Type::Timestamp(0)));
  std::optional<TimeZone> zone;
  if (call.type(0).id == TypeId::kTimestampLtz) zone = call.context.zone;
  return BindFormat<EpochTime>(call, Dialect::kDateTimeFormatter, zone,
                               [](EpochTime time) { return time; });
}

Term BindFromUnixTime(Call& call) {
  return BindFormat<int64_t>(
      call, Dialect::kSimpleDateFormat, call.context.zone, [](int64_t seconds) {
        return EpochTime::FromMillis(static_cast<int64_t>(static_cast<uint64_t>(seconds) * 1'000));
      });
}

std::optional<EpochTime> ParseInstant(const DatePattern& pattern, std::string_view text,
                                      const TimeZone& zone) {
  const std::optional<DatePattern::Parsed> parsed = pattern.Parse(text);
  if (!parsed) return std::nullopt;
  const EpochTime time = parsed->wall_clock;
  return time.PlusSeconds(-parsed->offset_seconds.value_or(zone.LaterOffsetAtLocal(time.seconds)));
}

/// Calls `function(text, pattern, space)` with the first argument and the second, compiled.
template <typename Function>
Term BindWithPattern(Call& call, Dialect dialect, Function function) {
  using Value = std::invoke_result_t<Function, std::string_view, const DatePattern&, std::string&>;
  ARROW_ASSIGN_OR_RAISE(auto pattern, PatternArgument(call, 1, dialect));
  return call.PerRow([pattern, function](std::string_view text, std::string_view pattern_text,
                                         std::string& space) mutable -> Result<Value> {
    const Result<DatePattern>& compiled = pattern.For(pattern_text);
    ARROW_RETURN_NOT_OK(compiled);
    return function(text, *compiled, space);
  });
}

Term BindReformat(Call& call) {
  return BindWithPattern(call, Dialect::kSimpleDateFormat,
                         [utc = TimeZone()](std::string_view text, const DatePattern& pattern,
                                            std::string& out) -> Text {
                           const std::optional<EpochTime> time =
                               ParseInstant(StandardPattern(), text, utc);
                           if (!time) return std::nullopt;
                           pattern.Format(*time, utc, &out);
                           return out;
                         });
}

Term BindUnixTimestamp(Call& call) {
  return BindWithPattern(
      call, Dialect::kSimpleDateFormat,
      [zone = call.context.zone](std::string_view text, const DatePattern& pattern, std::string&) {
        const std::optional<EpochTime> time = ParseInstant(pattern, text, zone);
        return time ? time->millis() / 1'000 : std::numeric_limits<int64_t>::min();
      });
}

Term BindToDate(Call& call) {
  return BindWithPattern(call, Dialect::kSimpleDateFormat,
                         [utc = TimeZone()](std::string_view text, const DatePattern& pattern,
                                            std::string&) -> std::optional<int32_t> {
                           const std::optional<EpochTime> time = ParseInstant(pattern, text, utc);
                           if (!time) return std::nullopt;
                           return static_cast<int32_t>(time->days());
                         });
}

std::optional<EpochTime> ToTimestamp(std::string_view text) {
  const std::optional<EpochTime> time = ParseSqlTimestamp(text);
  return time ? std::optional(time->Truncate(3)) : std::nullopt;
}

Term BindToTimestamp(Call& call) {
  return BindWithPattern(call, Dialect::kDateTimeFormatter,
                         [](std::string_view text, const DatePattern& pattern, std::string&) {
                           // Text that does not match may still be in SQL's own notation.
                           const auto parsed = pattern.Parse(text);
                           return parsed ? parsed->wall_clock.Truncate(3) : ToTimestamp(Trim(text));
                         });
}

/// NULL outside the years 0 to 9999.
template <typename Number>
Result<std::optional<EpochTime>> FromEpoch(Number amount, int32_t precision) {
  if (precision != 0 && precision != 3) {
    return Error("the precision of TO_TIMESTAMP_LTZ is 0 for seconds or 3 for milliseconds, not {}",
                 precision);
  }
  constexpr int64_t kFirstMillis = DaysFromCivil({.year = 0}) * kMillisPerDay;
  constexpr int64_t kEndMillis = DaysFromCivil({.year = 10'000}) * kMillisPerDay;
  const double millis = static_cast<double>(amount) * (precision == 0 ? 1'000 : 1);
  if (!(millis >= kFirstMillis && millis < kEndMillis)) return std::nullopt;
  return EpochTime::FromMillis(static_cast<int64_t>(millis));
}

Term BindFromEpoch(Call& call) {
  if (const auto precision = call.ConstantInteger(1)) {
    ARROW_RETURN_NOT_OK(FromEpoch(0, static_cast<int32_t>(*precision)));
  }
  if (call.type(0).id == TypeId::kFloat || call.type(0).id == TypeId::kDouble) {
    ARROW_RETURN_NOT_OK(call.Convert(0, Type::Of(TypeId::kDouble)));
    return call.PerRow([](double amount, int32_t digits) { return FromEpoch(amount, digits); });
  }
  ARROW_RETURN_NOT_OK(call.Convert(0, Type::Of(TypeId::kBigInt)));
  return call.PerRow([](int64_t amount, int32_t digits) { return FromEpoch(amount, digits); });
}

/// As java.util.TimeZone, which takes what it does not know for GMT.
Result<TimeZone> FindLegacyZone(std::string_view id) {
  constexpr std::pair<std::string_view, std::string_view> kShortIds[] = {
      {"CTT", "Asia/Shanghai"},
      {"JST", "Asia/Tokyo"},
      {"IST", "Asia/Kolkata"},
      {"CST", "America/Chicago"},
      {"PST", "America/Los_Angeles"},
      {"ECT", "Europe/Paris"},
      {"AET", "Australia/Sydney"},
      {"BET", "America/Sao_Paulo"},
      {"EST", "GMT-5"},
      {"MST", "GMT-7"}};
  for (const auto& [short_id, region] : kShortIds) {
    if (id == short_id) return TimeZone::Find(region);
  }
  const bool is_offset = id.starts_with('+') || id.starts_with('-') || id.starts_with("UT");
  return is_offset ? TimeZone() : TimeZone::Find(id).ValueOr(TimeZone());
}

Term BindConvertZone(Call& call) {
  return call.PerRow([from = Compiled<TimeZone>(call.ConstantText(1), FindLegacyZone),
                      to = Compiled<TimeZone>(call.ConstantText(2), FindLegacyZone)](
                         std::string_view text, std::string_view from_id, std::string_view to_id,
                         std::string& out) mutable -> Text {
    const std::optional<EpochTime> time = ParseInstant(StandardPattern(), text, *from.For(from_id));
    if (!time) return std::nullopt;
    StandardPattern().Format(*time, *to.For(to_id), &out);
    return out;
  });
}

}  // namespace

Family TimeTextFunctions() {
  return {
      "Times as text and numbers",
      {
          {"DATE_FORMAT",
           "The time in a Java pattern. A string must be `yyyy-MM-dd HH:mm:ss`, or gives NULL.",
           "DATE_FORMAT(TIMESTAMP '2026-03-05 10:59:58', 'yyyyMMdd HH') = '20260305 10'",
           {{"(TIMESTAMP, STRING) -> STRING NULL", BindFormatTimestamp},
            {"(DATE, STRING) -> STRING NULL", BindFormatTimestamp},
            {"(STRING, STRING) -> STRING", BindReformat}}},
          {"FROM_UNIXTIME",
           "Seconds since 1970 as text, in the session's zone.",
           "FROM_UNIXTIME(1772708398, 'yyyy-MM') = '2026-03'",
           {{"(BIGINT, STRING = 'yyyy-MM-dd HH:mm:ss') -> STRING NULL", BindFromUnixTime}}},
          {"UNIX_TIMESTAMP",
           "The seconds since 1970 of a time in the session's zone; the lowest BIGINT for bad "
           "text.",
           "UNIX_TIMESTAMP('1970-01-01 08:01 +0800', 'yyyy-MM-dd HH:mm Z') = 60",
           {{"(STRING, STRING = 'yyyy-MM-dd HH:mm:ss') -> BIGINT", BindUnixTimestamp}}},
          {"TO_DATE",
           "The date that the text spells, or NULL.",
           "TO_DATE('20260305', 'yyyyMMdd') = DATE '2026-03-05'",
           {{"(STRING) -> DATE", PerRow(ParseSqlDate)}, {"(STRING, STRING) -> DATE", BindToDate}}},
          {"TO_TIMESTAMP",
           "The time that the text spells, or NULL.",
           "TO_TIMESTAMP('5/3/26 10:59', 'd/M/yy HH:mm') = TIMESTAMP '2026-03-05 10:59:00'",
           {{"(STRING) -> TIMESTAMP(3)", PerRow(ToTimestamp)},
            {"(STRING, STRING) -> TIMESTAMP(3)", BindToTimestamp}}},
          {"TO_TIMESTAMP_LTZ",
           "The instant so many seconds (precision 0) or milliseconds (3) after 1970.",
           "TO_TIMESTAMP_LTZ(60000, 3) = TO_TIMESTAMP_LTZ(60, 0)",
           {{"(NUMERIC, INT = 3) -> TIMESTAMP_LTZ(3)", BindFromEpoch}}},
          {"CONVERT_TZ",
           "A wall clock of one zone as that of another. An unknown zone is UTC.",
           "CONVERT_TZ('2026-03-05 02:00:00', 'UTC', 'Asia/Shanghai') = '2026-03-05 10:00:00'",
           {{"(STRING, STRING, STRING) -> STRING", BindConvertZone}}},
      }};
}

}  // namespace inlet
