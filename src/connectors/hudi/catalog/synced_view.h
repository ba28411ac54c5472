// Reading a Hudi table through a Hive table that stands for it.
#pragma once

#include "catalog/catalog_manager.h"

namespace inlet::hudi {

/// Returns whether the Hive table shows only base files, if its Hudi table has logs.
bool IsReadOptimized(const HiveStorage& storage);

/// Returns a definition for the connector `hudi`. It has the Hive table's columns in their order,
/// with the spelling and the types that the Hudi table gives them.
Result<TableDefinition> DescribeSyncedView(const ResolvedTable& view, Storage& storage);

}  // namespace inlet::hudi
