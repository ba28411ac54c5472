#pragma once

#include <map>
#include <string>

#include "base/status.h"
#include "catalog/table.h"

namespace inlet {

using TextMap = std::map<std::string, std::string>;

/// Returns a table's columns, watermark, keys and comment under the keys that Flink stores them
/// with, as in `schema.0.name`.
TextMap EncodeFlinkSchema(const TableDefinition& table);

/// Reverses EncodeFlinkSchema. Whatever else `properties` holds becomes the table's options.
Result<TableDefinition> DecodeFlinkSchema(TextMap properties);

}  // namespace inlet
