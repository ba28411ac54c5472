// These handle partition folders, which readers know by their `.hoodie_partition_metadata`.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hudi/timeline/file_names.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {

/// A PartitionPredicate says whether to look at a partition.
using PartitionPredicate = std::function<bool(const std::string& partition)>;

/// Returns each partition's path ("" in a table without partitions) with all its data files,
/// committed or not. It lists each folder once.
Result<std::map<std::string, std::vector<DataFile>>> ListDataFiles(
    const Table& table, const PartitionPredicate& filter = nullptr);

/// Returns the partitions' paths, sorted.
Result<std::vector<std::string>> ListPartitions(const Table& table);

/// Refuses a path that would leave the table or hide among its records: one with an empty, `.`,
/// `..` or `.hoodie*` level, or that starts with `_inlet`. "" is fine.
Status CheckPartitionPath(std::string_view partition);

/// Refuses a partition that lies inside one of `known`, or holds one: Hudi's readers stop at the
/// outer one.
Status CheckNotNested(const std::set<std::string>& known, const std::string& partition);
/// Marks a folder as a partition, durably, unless it is one.
Status MarkPartition(const Table& table, const std::string& partition, std::string_view instant);

}  // namespace inlet::hudi
