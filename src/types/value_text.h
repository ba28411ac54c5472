// These convert values of any type to and from text, as CAST does.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "types/batch.h"
#include "types/time_zone.h"
#include "types/type.h"

namespace inlet {

struct TextStyle {
  /// A TIMESTAMP_LTZ is shown in this zone.
  TimeZone zone;
  /// Shows bytes as `x'6162'`, as Flink's result tables do, and not as the text they spell.
  bool hex_bytes = false;
  /// Follows the legacy CAST, which gives `true`, `null`, and `(a,b)` for a row.
  bool legacy = false;
};

/// Appends one value of an array that has the Arrow form of `type`. A null gives `NULL`.
void AppendValueText(const arrow::Array& values, int64_t row, const Type& type,
                     const TextStyle& style, std::string* out);
std::string ValueText(const arrow::Array& values, int64_t row, const Type& type,
                      const TextStyle& style = {});

/// Appends the value that the text spells to a builder of `ToArrow(type)`. If it spells none,
/// fails and appends nothing. Nested types and intervals have no such text.
Status AppendParsedValue(std::string_view text, const Type& type, const TimeZone& zone,
                         arrow::ArrayBuilder* builder);
/// Returns `length` copies of the value that the text spells, or of NULL if there is no text.
Result<ArrayPtr> ParseValue(std::optional<std::string_view> text, const Type& type,
                            int64_t length = 1, const TimeZone& zone = {});

}  // namespace inlet
