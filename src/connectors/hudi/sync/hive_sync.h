#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "connectors/hudi/sync/sync_options.h"
#include "storage/storage.h"
#include "types/type.h"

namespace inlet::hudi {

/// A SyncedTable is a Hudi table as it is after its newest commit.
struct SyncedTable {
  /// A normalised URI.
  std::string location;
  bool merge_on_read = false;
  /// Without the meta columns, and with the partition fields.
  Fields columns;
  /// This says whether files have `_hoodie_operation` (`changelog.enabled`).
  bool has_operation = false;
  std::vector<std::string> partition_fields;
  bool hive_style = false;
  bool url_encoded = false;
  /// TableConfig::key_generator, which tells whether paths hold a formatted time.
  std::string key_generator;
};

/// Returns whether Hive can describe such a table. Touches no server and no file: call it when
/// planning.
Status CheckHiveSync(const HiveSyncSettings& settings, const SyncedTable& table);

/// A HiveSync keeps the Hive tables of one Hudi table current. One thread at a time.
class HiveSync {
 public:
  /// Touches no server and no file.
  static std::unique_ptr<HiveSync> Make(HiveSyncSettings settings,
                                        std::shared_ptr<Storage> storage);
  virtual ~HiveSync() = default;

  /// Creates the database and the tables if they are missing, adds new columns and partitions,
  /// clears stale statistics, and records `instant`, the newest completed commit ("" if none).
  ///
  /// `written` has the partition paths that got files since the last call that succeeded. The
  /// first call finds all partitions by itself, so nothing need be remembered across runs: call
  /// it once at start, and it makes up for a sync that a crash cut off.
  ///
  /// Repeatable, and safe beside a commit in progress. It can block for the metastore's time-out.
  /// A server that does not answer gives a transient error; any other error needs the user.
  virtual Status Sync(const SyncedTable& table, const std::string& instant,
                      const std::set<std::string>& written) = 0;
};

}  // namespace inlet::hudi
