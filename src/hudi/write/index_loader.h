#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "hudi/write/file_groups.h"
#include "hudi/write/index/key_index.h"
#include "hudi/write/keys/partition_paths.h"
#include "hudi/write/stored_table.h"

namespace inlet::hudi {

/// An IndexLoader bootstraps the index from the table as rows need it: all of it for a global
/// index, and otherwise a partition or a bucket at a time. All that it is given must outlive it.
class IndexLoader {
 public:
  IndexLoader(const WriteConfig& config, const StoredTable& table, PartitionPaths* paths,
              FileGroups* groups, KeyIndex* index)
      : config_(config), table_(table), paths_(*paths), groups_(*groups), index_(*index) {}

  /// Loads the groups and the keys that rows of these partitions and buckets need.
  Status LoadFor(const std::vector<uint32_t>& partitions, const std::vector<uint32_t>& buckets);

  /// Loads a whole partition, for a key that another release of Hudi may have put into any bucket.
  /// Call it after LoadFor.
  Status LoadEveryBucket(uint32_t partition);

 private:
  Status LoadPartition(uint32_t partition);
  Status LoadGroup(uint32_t group);
  Status AddLiveRow(const IndexKey& key, uint32_t group, std::string_view ordering);
  Status AddShadowedRow(const IndexKey& key, uint32_t group, std::string_view ordering);
  Status AddCopy(const IndexKey& key, uint32_t group, std::string_view ordering);

  const WriteConfig& config_;
  const StoredTable& table_;
  PartitionPaths& paths_;
  FileGroups& groups_;
  KeyIndex& index_;
  KeyIndex::Entry entry_;
  bool has_loaded_table_ = false;
  std::set<uint32_t> whole_partitions_;
  bool has_warned_ = false;
};

/// Returns the group of each live row of a key that has_duplicates. A group may so appear twice.
Result<std::vector<uint32_t>> FindCopies(const KeyIndex& index, const IndexKey& key);

}  // namespace inlet::hudi
