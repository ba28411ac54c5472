#pragma once

#include <optional>
#include <string_view>

#include "base/status.h"
#include "catalog/table.h"

namespace inlet {

/// A HiveFormat says how the files of a Hive table are encoded.
enum class HiveFormat {
  kText,  // LazySimpleSerDe's delimited text
  kParquet,
  kOrc,
  kJson,  // one object a line
  kCsv,   // OpenCSVSerde
  kAvro,
  kSequenceFile,
  kRcFile,
};

/// Parses the word after STORED AS, in any case. An unknown one is an error with the nearest name.
Result<HiveFormat> ParseStoredAs(std::string_view name);
/// Returns the word after STORED AS, as in `PARQUET`. CSV is `TEXTFILE` with a SerDe of its own.
std::string_view StoredAsName(HiveFormat format);

/// Returns the three class names of a format, and `serialization.format` = `1` as Hive sets it.
HiveStorage MakeHiveStorage(HiveFormat format);
/// Returns the format that the class names stand for. Others, such as Hudi's or a RegexSerDe, are
/// an error that names the class.
Result<HiveFormat> DetectHiveFormat(const HiveStorage& storage);

/// Returns whether a Hive table is a Hudi table, by its input format or by Spark's provider.
bool IsHudiTable(const TableDefinition& table);

}  // namespace inlet
