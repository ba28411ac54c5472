// Dates and times in SQL's own notation.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "types/calendar.h"

namespace inlet {

/// At least `width` digits, after any sign.
void AppendPadded(int64_t value, int width, std::string* out);

/// `2026-03-05`.
void AppendDate(int64_t days, std::string* out);
/// `10:59:58`, with exactly `precision` digits of fraction.
void AppendTime(int32_t second_of_day, int32_t nanos, int precision, std::string* out);
/// `2026-03-05 10:59:58.120`, with exactly `precision` digits of fraction.
void AppendTimestamp(EpochTime time, int precision, std::string* out);

/// `+08:00`, with that separator between the hours and the minutes.
void AppendOffset(int32_t offset_seconds, std::string_view separator, std::string* out);

/// For messages: `2026-03-05 10:59:58`, with milliseconds only if they are not zero.
std::string FormatTimestampMillis(int64_t millis);

/// These accept what CAST accepts. Days since 1970, from `2026-03-05`, `2026-3-5` or `2026`.
std::optional<int32_t> ParseSqlDate(std::string_view text);
/// Milliseconds since midnight.
std::optional<int32_t> ParseSqlTime(std::string_view text);
/// A date with an optional time of up to nine digits of fraction.
std::optional<EpochTime> ParseSqlTimestamp(std::string_view text);
/// Seconds east of Greenwich, from `+8`, `+08`, `+0800` or `+08:00`.
std::optional<int32_t> ParseOffset(std::string_view text);

}  // namespace inlet
