#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "catalog/catalog_manager.h"
#include "catalog/metastore/hive_site.h"

namespace inlet::hudi {

/// Returns every `hive_sync.*` option.
const OptionList& HiveSyncOptions();

/// Those that Hudi's catalog fills in.
extern const Option<bool> kHiveSyncEnabled;
extern const Option<std::string> kHiveSyncTable;

struct HiveSyncSettings {
  /// A Strategy says which views of a merge-on-read table are registered.
  enum class Strategy { kAll, kReadOptimized, kRealTime };
  /// An Extractor says how a partition's path gives Hive's values.
  enum class Extractor { kByFields, kSlashEncodedDay, kSlashEncodedHour, kSinglePart };

  /// The metastore, if it is known without reading a file.
  std::optional<HiveSite> site;
  /// Otherwise, the directory of its hive-site.xml; empty for the environment's.
  std::string conf_dir;
  /// What replaces that file's settings.
  Properties site_overrides;

  /// In lower case, without a suffix.
  TableName name;
  Strategy strategy = Strategy::kAll;
  bool skip_ro_suffix = false;
  /// This says whether the name without a suffix is a real-time table too.
  bool snapshot_under_name = false;
  bool support_timestamp = true;
  bool create_database = true;
  /// This says whether a failed sync is only a warning: it must neither stop the job nor fail a
  /// run's end.
  bool ignore_errors = false;
  /// Empty for the table's own.
  std::vector<std::string> partition_fields;
  Extractor extractor = Extractor::kByFields;
  std::map<std::string, std::string> table_properties;
  std::map<std::string, std::string> serde_properties;
};

/// Returns what the table's options ask for; nothing if sync is off. Touches no server and no file.
/// Call it when a sink is planned, not for a source: it logs a notice for the modes `jdbc` and
/// `hiveql`, and fails if nothing names a metastore.
Result<std::optional<HiveSyncSettings>> ReadHiveSyncSettings(const ResolvedTable& table);

/// Reads only what decides a Hive table's columns and properties, even if sync is off.
Status ReadHiveShape(const Properties& options, HiveSyncSettings& settings);

}  // namespace inlet::hudi
