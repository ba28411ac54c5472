// Properties that no list of SQL cases could show. Flink's own answers are in tests/conformance.
#include <bit>
#include <chrono>
#include <cmath>
#include <random>
#include <string>

#include "base/testing.h"
#include "types/date_pattern.h"
#include "types/hive_type.h"
#include "types/number_text.h"
#include "types/time_text.h"
#include "types/time_zone.h"
#include "types/value_text.h"

namespace inlet {
namespace {

int64_t SecondsOf(std::string_view text) { return ParseSqlTimestamp(text).value().seconds; }

TEST(CalendarTest, AgreesWithTheStandardLibrary) {
  for (int64_t days = -800'000; days < 3'000'000; days += 97) {
    const std::chrono::sys_days day{std::chrono::days(days)};
    const std::chrono::year_month_day expected(day);
    const CivilDate date = CivilFromDays(days);
    ASSERT_EQ(std::chrono::year(date.year) / date.month / date.day, expected);
    ASSERT_EQ(DaysFromCivil(date), days);
    ASSERT_EQ(IsoDayOfWeek(days), std::chrono::weekday(day).iso_encoding());
  }
}

TEST(NumberTextTest, FloatingPointNumbersSurviveTheirText) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    // Large whole numbers have a way of their own.
    const double value =
        i % 2 == 0 ? std::bit_cast<double>(random()) : static_cast<double>(random() >> i % 64);
    if (std::isnan(value)) continue;
    std::string wide;
    std::string narrow;
    AppendDouble(value, &wide);
    AppendFloat(static_cast<float>(value), &narrow);
    ASSERT_EQ(ParseDouble(wide), value) << wide;
    ASSERT_EQ(ParseFloat(narrow), static_cast<float>(value)) << narrow;
  }
}

TEST(NumberTextTest, DecimalsSurviveBothOfTheirTexts) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 5'000; ++i) {
    const Int128 unscaled =
        Int128{static_cast<int64_t>(random())} * (random() >> 1) % PowerOfTen(i % 39);
    const int scale = static_cast<int>(random() % 39);
    for (const auto append : {AppendDecimal, AppendScientificDecimal}) {
      std::string text;
      append(unscaled, scale, &text);
      ASSERT_TRUE(ParseDecimal(text, 38, scale).unscaled == unscaled) << text;
    }
  }
}

TEST(NumberTextTest, HugeExponentsAreSettledAtOnce) {
  EXPECT_FALSE(ParseDecimal("1e99999999999999999999", 38, 0).unscaled.has_value());
  EXPECT_TRUE(ParseDecimal("1e-99999999999999999999", 38, 10).unscaled == 0);
}

TEST(DatePatternTest, ReadsWhatItWrites) {
  using enum DatePattern::Dialect;
  const TimeZone zone = Must(TimeZone::Find("America/St_Johns"));
  std::mt19937_64 random(3);
  for (const auto dialect : {kDateTimeFormatter, kSimpleDateFormat}) {
    for (const char* text :
         {"yyyyMMddHHmmssSSSXXX", "EEE, d MMM yyyy h:mm:ss.SSS a Z", "yyyy-DDD'T'kk:mm:ss,SSSXX"}) {
      const DatePattern pattern = Must(DatePattern::Compile(text, dialect));
      for (int i = 0; i < 500; ++i) {
        const EpochTime instant =
            EpochTime::FromMillis(static_cast<int64_t>(random() % 4'000'000'000'000));
        std::string written;
        pattern.Format(instant, zone, &written);
        const DatePattern::Parsed parsed = pattern.Parse(written).value();
        ASSERT_EQ(parsed.wall_clock.PlusSeconds(-parsed.offset_seconds.value()), instant)
            << written;
      }
    }
  }
}

TEST(TimeZoneTest, SettlesGapsAndRepeatsAsJavaDoes) {
  const TimeZone zone = Must(TimeZone::Find("America/New_York"));
  EXPECT_EQ(zone.OffsetAtInstant(SecondsOf("2026-03-08 06:59:59")), -5 * 3'600);
  EXPECT_EQ(zone.OffsetAtInstant(SecondsOf("2026-03-08 07:00:00")), -4 * 3'600);
  EXPECT_EQ(zone.OffsetAtLocal(SecondsOf("2026-03-08 02:30:00")), -5 * 3'600);
  EXPECT_EQ(zone.OffsetAtLocal(SecondsOf("2026-11-01 01:30:00")), -4 * 3'600);
  EXPECT_EQ(zone.LaterOffsetAtLocal(SecondsOf("2026-11-01 01:30:00")), -5 * 3'600);
}

TEST(TimeZoneTest, RefusesWhatIsNotAZone) {
  for (const char* id : {"", "Asia", "Asia/Nowhere", "Asia/../UTC", "GMT+25"}) {
    EXPECT_ERROR(TimeZone::Find(id), "unknown time zone") << id;
  }
}

TEST(HiveTypeTest, ReadsWhatItWrites) {
  const std::string text =
      "struct<a:array<decimal(10,2)>,b:map<string,varchar(7)>,c:timestamp,d:binary>";
  EXPECT_EQ(Must(ToHiveType(Must(ParseHiveType(text)))), text);
  EXPECT_ERROR(ParseHiveType("uniontype<int,string>"), "is not supported");
  EXPECT_ERROR(ToHiveType(Type::Of(TypeId::kTime)), "use STRING");
}

}  // namespace
}  // namespace inlet
