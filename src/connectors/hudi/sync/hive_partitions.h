#pragma once

#include <string>
#include <vector>

#include "connectors/hudi/sync/hive_sync.h"

namespace inlet::hudi {

/// Returns the names of Hive's partition keys, in the case in which the table spells them.
const std::vector<std::string>& HiveKeyNames(const HiveSyncSettings& settings,
                                             const SyncedTable& table);

/// Returns one value for each of those keys. An extractor that does not fit the path is passed
/// over.
Result<std::vector<std::string>> HiveValuesOf(const HiveSyncSettings& settings,
                                              const SyncedTable& table, const std::string& path);

}  // namespace inlet::hudi
