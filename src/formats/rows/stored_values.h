// The formats whose files have a schema of their own share these rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/rows/column_buffer.h"
#include "types/calendar.h"
#include "types/number_text.h"
#include "types/time_zone.h"

namespace inlet {

/// A StoredCalendar says what a file's dates and times mean.
struct StoredCalendar {
  /// Instants become wall clocks of this zone.
  TimeZone zone;
  /// Hive 2 and Spark 2 count days before 15 October 1582 by the Julian calendar.
  bool is_hybrid = false;
};

/// Returns the index of the name: an exact match, else the first in another case.
std::optional<int> FindStoredName(const std::vector<std::string>& names, std::string_view name);

/// Returns the names of a file's `count` columns if they are the table's in order.
std::vector<std::string> NamesByPosition(size_t count, const Fields& declared);

/// Returns the error for a stored type that cannot become the declared one.
Status StoredTypeMismatch(std::string_view path, std::string_view stored_type, const Type& type);

/// These append a value, or fail if the column's type cannot hold it.
Status AppendStoredInteger(int64_t value, ColumnBuffer* column);
Status AppendStoredFloat(double value, ColumnBuffer* column);
Status AppendStoredDecimal(Int128 unscaled, int scale, ColumnBuffer* column);
Status AppendStoredTimestamp(EpochTime time, ColumnBuffer* column);
/// Appends bytes or a string. In a string, broken UTF-8 becomes U+FFFD, as in Java.
void AppendStoredBytes(std::string_view bytes, ColumnBuffer* column);

/// Returns the proleptic day with the same year, month and day as one that is counted by the Julian
/// calendar before 15 October 1582.
int64_t HybridToProlepticDays(int64_t days);
/// Reverses HybridToProlepticDays. The ten days that the change of calendars left out become 15
/// October 1582.
int64_t ProlepticToHybridDays(int64_t days);

/// Returns the wall clock that the writer of an instant meant.
EpochTime ToWallClock(EpochTime instant, const TimeZone& zone, bool is_hybrid);
/// Reverses ToWallClock for the hybrid calendar.
EpochTime ToHybridInstant(EpochTime wall_clock, const TimeZone& zone);

}  // namespace inlet
