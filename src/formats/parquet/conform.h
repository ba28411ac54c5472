#pragma once

#include <arrow/array.h>

#include <string>

#include "formats/rows/stored_values.h"
#include "types/batch.h"
#include "types/type.h"

namespace inlet {

/// A StoredColumn is a column as a Parquet file has it.
struct StoredColumn {
  ArrayPtr values;
  /// Whether its timestamps are INT96, read as microseconds.
  bool is_int96 = false;
  /// If set, this is the same column read as nanoseconds. Those wrap outside the years 1677 to
  /// 2262, so they give only the last three digits.
  ArrayPtr nanos;
};

/// Gives a column the Arrow form of a table's type. Numbers widen, the fields of a ROW match by
/// name in any case, and missing ones are NULL. NULLs fit any type. Any other difference is an
/// error that names `path`.
Result<ArrayPtr> Conform(const StoredColumn& column, const Type& type, const std::string& path,
                         const StoredCalendar& calendar);

}  // namespace inlet
