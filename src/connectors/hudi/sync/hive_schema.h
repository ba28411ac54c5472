// A Hudi table's columns as Hive and Spark are told them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "types/type.h"

namespace inlet::hudi {

/// Returns the Hive type of what Hudi stores for a type: TINYINT is `int`, VARCHAR(9) is `string`.
/// A timestamp of a precision below `least_timestamp_precision` is `bigint`.
std::string HiveTypeOf(const Type& type, int least_timestamp_precision);

/// Returns whether a column that Hive has as `stored` can stay so. The metastore refuses to change
/// between `bigint` and `timestamp`, and Hudi's releases differ in which they register.
bool IsHiveTypeOf(const std::string& stored, const Type& type);

inline constexpr std::string_view kSparkSchemaPrefix = "spark.sql.sources.schema";

/// Returns the table properties by which Spark reads a table as Hudi's.
std::map<std::string, std::string> SparkProperties(const Fields& columns, const Fields& keys);

}  // namespace inlet::hudi
