#pragma once

#include <arrow/array.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/batch.h"
#include "types/time_zone.h"
#include "types/type.h"

namespace inlet::hudi {

/// A KeyColumn is a column that is part of a record key or a partition path.
struct KeyColumn {
  std::string name;
  /// The index is among the declared columns.
  int index = 0;
  /// A timestamp's precision is the stored one.
  Type type;
  /// The zone is set if a timestamp is written as a time in it.
  std::optional<TimeZone> text_zone{};

  /// Returns whether the value is NULL or an empty string, which Hudi counts as none.
  bool IsMissing(const arrow::Array& values, int64_t row) const;
  /// Appends Java's text of a value that is not NULL, as Avro holds it. Bytes are in hexadecimal.
  void AppendText(const arrow::Array& values, int64_t row, std::string* out) const;
  /// Returns the microseconds since 1970 of a timestamp or a date that is not NULL.
  int64_t EpochMicros(const arrow::Array& values, int64_t row) const;
};

struct FieldRole {
  /// The name is for messages: "record key".
  std::string_view name;
  bool takes_bytes = false;
  /// See KeyConfig::timestamps_as_text.
  bool timestamps_as_text = false;
};

/// Finds the named columns. Those that `stored` lacks keep their declared precision.
Result<std::vector<KeyColumn>> FindKeyColumns(const std::vector<std::string>& names,
                                              const Fields& declared, const Fields& stored,
                                              FieldRole role);

/// Returns the columns' arrays, which `rows` keeps alive.
std::vector<const arrow::Array*> ValuesOf(const std::vector<KeyColumn>& columns,
                                          const arrow::RecordBatch& rows);

}  // namespace inlet::hudi
