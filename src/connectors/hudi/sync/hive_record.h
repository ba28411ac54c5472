// The metastore's record of one view of a Hudi table.
#pragma once

#include <hive_metastore_types.h>

#include <string>

#include "connectors/hudi/sync/hive_sync.h"

namespace inlet::hudi {

/// The SerDe parameter that tells Spark to read only base files.
inline const std::string kReadOptimizedParameter = "hoodie.query.as.ro.table";

struct HiveView {
  /// In lower case.
  TableName name;
  /// This says whether it merges logs. If not, and the table has logs, it is the read-optimised
  /// view.
  bool is_real_time = false;
};

/// Returns a record with nothing but its name, its owner and its place.
hms::Table NewHiveRecord(const TableName& name, const std::string& location, bool is_external);

/// Returns whether a record stands for a Hudi table, anywhere.
bool IsHudiRecord(const hms::Table& record);

/// Gives a new or stored record the columns, formats and properties of the view. Comments and
/// others' properties stay. Stored partition keys cannot change.
Status ShapeHiveRecord(const HiveSyncSettings& settings, const SyncedTable& table,
                       const HiveView& view, hms::Table& record);

}  // namespace inlet::hudi
