#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "types/type.h"

namespace inlet {

/// Returns the type as the metastore spells it: `string`, `decimal(10,2)`, `array<struct<a:int>>`.
/// Timestamps of any precision give `timestamp`. Fails for types that Hive lacks, such as TIME and
/// intervals.
Result<std::string> ToHiveType(const Type& type);

/// Parses a type that the metastore spells. As in Flink, `timestamp` gives TIMESTAMP(9).
Result<Type> ParseHiveType(std::string_view text);

}  // namespace inlet
