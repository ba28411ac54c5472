#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/file_table.h"
#include "connectors/files/sink/commit_trigger.h"
#include "connectors/refused_rows.h"

namespace inlet::files {

struct RollingPolicy {
  int64_t file_bytes = 0;
  Duration rollover_interval{0};
  Duration inactivity_interval{0};
  Duration check_interval{0};
};

enum class CommitPolicy { kMetastore, kSuccessFile };

enum class Compaction { kNone, kEachCheckpoint, kOnCommit };

/// A SinkConfig holds all that one INSERT says about writing a table, checked. Immutable.
struct SinkConfig {
  FileTable table;
  /// Where a batch has the table's partition columns, and its data columns.
  std::vector<int> key_indices;
  std::vector<int> data_indices;
  /// This says whether batches end with the row kind.
  bool changelog = false;

  RollingPolicy rolling;
  bool shuffle_by_partition = true;
  Compaction compaction = Compaction::kNone;
  int64_t compaction_bytes = 0;

  /// The trigger is unset if partitions do not wait, but commit as their files are published.
  std::optional<CommitTrigger> trigger;
  /// In the order in which they run.
  std::vector<CommitPolicy> policies;
  std::string success_file;

  bool overwrite = false;
  /// The one partition of a batch INSERT that names it whole, which commits even with no rows.
  std::optional<PartitionValues> named_partition;

  RefusedRows refused_rows;

  bool HasPolicy(CommitPolicy policy) const;
};

Result<SinkConfig> MakeSinkConfig(FileTable table, const TableContext& context,
                                  const WriteRequest& request);

}  // namespace inlet::files
