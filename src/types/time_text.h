// These write and read dates and times in SQL's notation.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "types/calendar.h"

namespace inlet {

/// Appends the value with at least `width` digits, after any sign.
void AppendPadded(int64_t value, int width, std::string* out);

/// Appends `2026-03-05`.
void AppendDate(int64_t days, std::string* out);
/// Appends `10:59:58`, with exactly `precision` digits of fraction.
void AppendTime(int32_t second_of_day, int32_t nanos, int precision, std::string* out);
/// Appends `2026-03-05 10:59:58.120`, with exactly `precision` digits of fraction.
void AppendTimestamp(EpochTime time, int precision, std::string* out);

/// Appends `+08:00`, with that separator between the hours and the minutes.
void AppendOffset(int32_t offset_seconds, std::string_view separator, std::string* out);

/// Returns `2026-03-05 10:59:58` for a message, with milliseconds only if they are not zero.
std::string FormatTimestampMillis(int64_t millis);

/// Returns the days since 1970, from what CAST accepts: `2026-03-05`, `2026-3-5` or `2026`.
std::optional<int32_t> ParseSqlDate(std::string_view text);
/// Returns the milliseconds since midnight, from what CAST accepts.
std::optional<int32_t> ParseSqlTime(std::string_view text);
/// Parses what CAST accepts: a date, and an optional time with up to nine digits of fraction.
std::optional<EpochTime> ParseSqlTimestamp(std::string_view text);
/// Returns the seconds east of Greenwich, from `+8`, `+08`, `+0800` or `+08:00`.
std::optional<int32_t> ParseOffset(std::string_view text);

}  // namespace inlet
