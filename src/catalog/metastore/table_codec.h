#pragma once

#include <hive_metastore_types.h>

#include "catalog/table.h"

namespace inlet {

/// Reads a table of Hive's, Spark's or Flink's. Locations stay as the metastore spells them.
Result<TableDefinition> DecodeTable(const hms::Table& stored);

/// Writes a table in normal form as Flink's HiveCatalog does, over a blank or the old version.
/// What a TableDefinition does not describe, such as the owner, stays as it is.
Status EncodeTable(const TableDefinition& table, hms::Table& stored);

HiveStorage DecodeStorage(const hms::StorageDescriptor& stored);
void EncodeStorage(const HiveStorage& storage, hms::StorageDescriptor& stored);

}  // namespace inlet
