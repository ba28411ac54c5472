// A column's value in the one form that both a query and the binlog are turned into, so that all
// that follows is the same for the two.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mysql/binlog/table_map.h"
#include "types/calendar.h"
#include "types/number_text.h"

namespace inlet::mysql {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerDay = kSecondsPerDay * kMicrosPerSecond;

/// A Value holds one column's value. The column's kind says which member counts.
struct Value {
  /// An integer, BIT or YEAR. A TIME in microseconds, and a TIMESTAMP in those since 1970, where 0
  /// is the zero date. A DATE or DATETIME from PackDate. The number of an ENUM or SET.
  Int128 integer = 0;
  double real = 0;
  /// A string in its own character set, or a geometry. The UTF-8 text of a DECIMAL, ENUM, SET or
  /// JSON.
  std::string_view bytes;
};

/// Returns a number that orders dates and keeps those that are in no calendar, as `2026-00-00` is.
constexpr int64_t PackDate(CivilDate date, int64_t micros_of_day = 0) {
  return ((int64_t{date.year} * 13 + date.month) * 32 + date.day) * kMicrosPerDay + micros_of_day;
}
constexpr CivilDate UnpackDate(int64_t packed) {
  const auto days = static_cast<int32_t>(packed / kMicrosPerDay);
  return {.year = days / 32 / 13, .month = days / 32 % 13, .day = days % 32};
}

/// A JsonStyle holds what differs between servers in the text of JSON.
struct JsonStyle {
  /// After `:` and `,`.
  bool has_spaces = true;
  /// Since MySQL 8, a whole double is `1.0` rather than `1`, and line breaks in base64 are escaped.
  bool is_mysql_8 = true;
};

/// Decodes a cell of the binlog. `scratch` may come to hold the value's bytes. Returns false if it
/// is damaged.
bool DecodeCell(std::string_view bytes, const CellLayout& layout, const Column& column,
                JsonStyle style, std::string& scratch, Value& value);

/// Appends the text of a DECIMAL's bytes. False if they are not of that precision and scale.
bool AppendDecimalCell(std::string_view bytes, int precision, int scale, std::string& out);

}  // namespace inlet::mysql
