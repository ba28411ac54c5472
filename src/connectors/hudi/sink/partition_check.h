#pragma once

#include <optional>
#include <set>
#include <string>

#include "connectors/hudi/sink/sink_settings.h"

namespace inlet::hudi {

/// A PartitionCheck finds the new partitions that the file system, the metastore or Hudi's readers
/// could not take, before a checkpoint holds them. One thread.
class PartitionCheck {
 public:
  /// Lists the table if partitions can lie inside each other.
  static Result<PartitionCheck> Make(const SinkSettings& settings, const WriteLayout& layout);

  /// As RowCheck::PathCheck. A path that passes counts as one of the table's from then on.
  Status operator()(const std::string& path, bool has_inner_slash);

 private:
  Status CheckForHive(const std::string& path, bool has_inner_slash) const;

  std::optional<HiveSyncSettings> sync_;
  SyncedTable table_;
  std::set<std::string> known_;
};

}  // namespace inlet::hudi
