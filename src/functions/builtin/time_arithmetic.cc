#include <algorithm>
#include <cmath>
#include <utility>

#include "functions/registry.h"
#include "functions/time_unit.h"
#include "types/number_text.h"

namespace inlet {
namespace {

using enum TypeId;

EpochTime PlusMonths(EpochTime time, int64_t months) {
  return time.PlusSeconds((AddMonths(time.days(), months) - time.days()) * kSecondsPerDay);
}

/// A TIMESTAMP_LTZ moves in UTC, so a day is always 24 hours.
Term ShiftTimestamp(Call& call, int64_t sign) {
  if (call.type(1).id == kIntervalYearMonth) {
    return call.PerRow(
        [sign](EpochTime time, int32_t months) { return PlusMonths(time, sign * months); });
  }
  const int64_t factor = sign * TicksPerSecond(call.result.precision) / 1'000;
  return call.PerRow(
      [factor, type = call.result](int64_t ticks, int64_t millis) -> Result<int64_t> {
        int64_t shift = 0;
        if (__builtin_mul_overflow(millis, factor, &shift) ||
            __builtin_add_overflow(ticks, shift, &ticks)) {
          return TimestampOutOfRange(type);
        }
        return ticks;
      });
}

Term BindShift(Call& call) {
  if (call.type(0).id >= kIntervalYearMonth) std::swap(call.arguments[0], call.arguments[1]);
  const int64_t sign = call.name == "+" ? 1 : -1;
  const bool by_months = call.type(1).id == kIntervalYearMonth;
  call.Returning(call.type(0));
  if (call.result.is_timestamp()) return ShiftTimestamp(call, sign);
  if (call.result.id == kTime) {
    if (by_months) return call.PerRow([](int32_t time, int32_t /*months*/) { return time; });
    return call.PerRow([sign](int32_t time, int64_t millis) {
      return static_cast<int32_t>(FloorMod(time + sign * (millis % kMillisPerDay), kMillisPerDay));
    });
  }
  if (by_months) {
    return call.PerRow([sign](int32_t days, int32_t months) {
      return static_cast<int32_t>(AddMonths(days, sign * months));
    });
  }
  return call.PerRow([sign](int32_t days, int64_t millis) {
    return static_cast<int32_t>(days + sign * (millis / kMillisPerDay));
  });
}

Term BindIntervalSum(Call& call) {
  ARROW_ASSIGN_OR_RAISE(call.result, call.Unify());
  return call.Finish(ArrowKernel(call.name == "+" ? "add" : "subtract"));
}

/// Works on the count of months or milliseconds.
Term BindIntervalScaling(Call& call) {
  if (call.type(0).is_numeric()) std::swap(call.arguments[0], call.arguments[1]);
  const Type interval = call.type(0);
  const Type count = Type::Of(interval.id == kIntervalYearMonth ? kInt : kBigInt);
  return call.Define([&](const Expressions& x) {
    return call.Cast(call.Cast(call.Invoke(call.name, {call.Cast(x[0], count), x[1]}), count),
                     interval);
  });
}

Term BindTimestampAdd(Call& call) {
  ARROW_ASSIGN_OR_RAISE(const TimeUnit unit, FindTimeUnit(call.symbol(0), call.name));
  return call.Define([&](const Expressions& x) {
    Term time = x[2];
    if (call.type(2).id == kDate && unit.months == 0 && unit.nanos < kNanosPerDay) {
      time = call.Cast(time, Type::Timestamp(unit.nanos < kNanosPerSecond ? 3 : 6));
    }
    Term amount = x[1];
    if (unit.months == 0 && unit.nanos < kNanosPerMilli) {
      amount = call.Invoke("/", {amount, MakeIntegerLiteral(kNanosPerMilli / unit.nanos)});
    }
    const ExpressionPtr step =
        unit.months > 0 ? MakeIntervalLiteral(kIntervalYearMonth, unit.months)
                        : MakeIntervalLiteral(kIntervalDayTime,
                                              std::max<int64_t>(unit.nanos / kNanosPerMilli, 1));
    return call.Invoke("+", {time, call.Invoke("*", {step, amount})});
  });
}

/// The most months that can be added to the earlier date without passing the later.
int64_t MonthsBetween(int64_t from, int64_t to) {
  if (to < from) return -MonthsBetween(to, from);
  const CivilDate first = CivilFromDays(from);
  const CivilDate last = CivilFromDays(to);
  const int64_t months = int64_t{last.year - first.year} * 12 + last.month - first.month;
  return AddMonths(from, months) > to ? months - 1 : months;
}

/// As in Flink, an earlier time of day takes a month off, even from a negative count.
int64_t MonthsBetween(EpochTime from, EpochTime to) {
  const int64_t months = MonthsBetween(from.days(), to.days());
  const EpochTime reached = PlusMonths(from, months);
  return reached.days() == to.days() && reached.millis() > to.millis() ? months - 1 : months;
}

Term BindTimestampDiff(Call& call) {
  ARROW_ASSIGN_OR_RAISE(const TimeUnit unit, FindTimeUnit(call.symbol(0), call.name));
  const bool as_instants = call.type(1).id == kTimestampLtz && call.type(2).id == kTimestampLtz;
  for (const size_t i : {1, 2}) {
    if (!as_instants) ARROW_RETURN_NOT_OK(call.Convert(i, Type::Timestamp(6)));
  }
  return call.PerRow([unit](EpochTime from, EpochTime to) {
    if (unit.months > 0) return static_cast<int32_t>(MonthsBetween(from, to) / unit.months);
    return static_cast<int32_t>(Int128{to.millis() - from.millis()} * kNanosPerMilli / unit.nanos);
  });
}

Term BindOverlaps(Call& call) {
  return call.Define([&](const Expressions& x) {
    const auto bound = [&](std::string_view which, size_t first) {
      const bool is_length = call.type(first + 1).id >= kIntervalYearMonth;
      const Term end = is_length ? call.Invoke("+", {x[first], x[first + 1]}) : x[first + 1];
      return call.Invoke(which, {x[first], end});
    };
    return call.Invoke("AND", {call.Invoke(">=", {bound("GREATEST", 0), bound("LEAST", 2)}),
                               call.Invoke(">=", {bound("GREATEST", 2), bound("LEAST", 0)})});
  });
}

}  // namespace

Family TimeArithmeticFunctions() {
  return {
      "Time arithmetic",
      {
          {"+",
           "A later time, or a longer interval. A day that the new month lacks becomes its last.",
           "DATE '2026-01-31' + INTERVAL '1' MONTH = DATE '2026-02-28'",
           {{"(DATETIME, INTERVAL) -> DATETIME", BindShift},
            {"(INTERVAL, DATETIME) -> DATETIME", BindShift},
            {"(INTERVAL, INTERVAL) -> INTERVAL", BindIntervalSum}}},
          {"-",
           "An earlier time, or a shorter interval.",
           "TIME '00:00:05' - INTERVAL '10' SECOND = TIME '23:59:55'",
           {{"(DATETIME, INTERVAL) -> DATETIME", BindShift},
            {"(INTERVAL, INTERVAL) -> INTERVAL", BindIntervalSum}}},
          {"*",
           "A multiple of an interval.",
           "3 * INTERVAL '20' MINUTE = INTERVAL '1' HOUR",
           {{"(INTERVAL, NUMERIC) -> INTERVAL", BindIntervalScaling},
            {"(NUMERIC, INTERVAL) -> INTERVAL", BindIntervalScaling}}},
          {"/",
           "A part of an interval.",
           "INTERVAL '1' HOUR / 2 = INTERVAL '30' MINUTE",
           {{"(INTERVAL, NUMERIC) -> INTERVAL", BindIntervalScaling}}},
          {"TIMESTAMPADD",
           "The time so many units later.",
           "TIMESTAMPADD(WEEK, 1, DATE '2026-03-05') = DATE '2026-03-12'",
           {{"(KEYWORD, BIGINT, DATETIME) -> DATETIME", BindTimestampAdd}}},
          {"TIMESTAMPDIFF",
           "The whole units from the first time to the second.",
           "TIMESTAMPDIFF(DAY, DATE '2026-02-27', DATE '2026-03-05') = 6",
           {{"(KEYWORD, DATETIME, DATETIME) -> INT", BindTimestampDiff}}},
          {"OVERLAPS",
           "Whether two periods, each a start with an end or a length, share a moment.",
           "(TIME '02:55:00', INTERVAL '1' HOUR) OVERLAPS (TIME '03:30:00', TIME '05:00:00')",
           {{"(DATETIME, ANY, DATETIME, ANY) -> BOOLEAN", BindOverlaps}}},
      }};
}

}  // namespace inlet
