#pragma once

#include <functional>
#include <string>
#include <vector>

#include "connectors/files/file_table.h"

namespace inlet::files {

/// Calls `visit` for each file in a directory's tree that is neither hidden nor empty, until it
/// returns false. Returns whether it got to the end. The last name comes first, so that a search
/// for recent files does not list years of partitions.
Result<bool> VisitDataFiles(const FileTable& table, const std::string& directory,
                            const std::function<bool(const FileInfo&)>& visit);

struct PartitionTree {
  /// Each partition has its values, and its directory as `storage.location`.
  std::vector<Partition> partitions;
  /// Visible files and directories that belong to no partition.
  std::vector<std::string> strays;
};

/// Returns the `key=value` directories of a partitioned table, whatever a catalog says.
Result<PartitionTree> ListPartitionDirectories(const FileTable& table);

}  // namespace inlet::files
