// These read and write single values as the text formats spell them, by Flink's rules.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/rows/column_buffer.h"

namespace inlet {

/// The standards are `2026-03-01 09:15:00` or `2026-03-01T09:15:00`. A TIMESTAMP_LTZ is written
/// with a final `Z`, and read in either form with any offset.
enum class TimestampStandard { kSql, kIso8601 };

/// Appends the value that the text spells. If it spells none, or the column is nested, returns
/// false and appends nothing. Text for a string must be valid UTF-8.
bool ParseField(std::string_view text, TimestampStandard standard, ColumnBuffer* column);

/// Appends what Flink makes, without an error, of a text that ParseField refused, and returns
/// the words for that outcome. If Flink refuses the text too, returns "" and appends nothing.
std::string_view ParseLossyField(std::string_view text, ColumnBuffer* column);

/// Acts as ParseField for a DATE as java.sql.Date reads it: `2026-3-5`, and `2026-02-30` is in
/// March.
bool ParseLenientDate(std::string_view text, ColumnBuffer* column);

/// Returns what to change so that ParseField accepts a text that it refused, or "".
/// `standard_option` is the option that chooses the standard, if the format has one.
std::string AdviseOnField(std::string_view text, const Type& type, TimestampStandard standard,
                          std::string_view standard_option);

/// A DECIMAL(5, 2) of a hundred is `1E+2`, `100` or `100.00`.
enum class DecimalStyle { kScientific, kPlain, kPadded };

struct FieldStyle {
  TimestampStandard standard = TimestampStandard::kSql;
  DecimalStyle decimals = DecimalStyle::kScientific;
};

/// Appends the text of a value that is neither null nor nested, without quotes or escapes.
void PrintField(const arrow::Array& values, int64_t row, const Type& type, const FieldStyle& style,
                std::string* out);

}  // namespace inlet
