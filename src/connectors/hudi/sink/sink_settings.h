#pragma once

#include <optional>
#include <string>

#include "connectors/hudi/sync/hive_sync.h"
#include "connectors/hudi/table/hudi_table.h"
#include "connectors/hudi/table/write_layout.h"
#include "hudi/services/policies.h"
#include "hudi/services/take_over.h"
#include "hudi/write/write_config.h"

namespace inlet::hudi {

/// SinkSettings holds what a sink's options and statement say, whatever the stored table is.
/// Immutable.
struct SinkSettings {
  enum class Overwrite { kNothing, kWrittenPartitions, kTable };

  HudiTable table;
  /// As a commit records it: `UPSERT`.
  std::string operation;
  Overwrite overwrite = Overwrite::kNothing;
  /// This holds the writer's settings, except those that come from the WriteLayout or the task.
  WriteConfig writing;
  /// This says whether the DDL asks for the bucket index.
  bool declares_buckets = false;
  /// As in the WriteRequest.
  bool takes_added_columns = false;
  std::optional<int64_t> write_tasks;
  int64_t rows_per_second = 0;

  ServicePolicies policies;
  TakeOver take_over;
  /// This says whether this job runs the compactions that are planned.
  bool compacts = true;
  int compaction_threads = 1;
  std::optional<HiveSyncSettings> sync;

  /// Returns whether any task may write any row.
  bool needs_no_router() const {
    return writing.appends && !writing.appends_to_small_files && !declares_buckets;
  }
  /// Returns how many threads write files at a barrier, in all the job's tasks together.
  int WriteThreads(int task_count) const;
  /// Calls ResolveWriteLayout, and checks the layout against these settings.
  Result<WriteLayout> ResolveLayout() const;
};

/// Touches no server and no file.
Result<SinkSettings> MakeSinkSettings(HudiTable table, const TableContext& context,
                                      const WriteRequest& request);

/// Returns the table as Hive is to see it.
SyncedTable ToSyncedTable(const WriteLayout& layout);

}  // namespace inlet::hudi
