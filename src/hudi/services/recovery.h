// Putting in order what an earlier writer left.
#pragma once

#include <functional>

#include "hudi/services/policies.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {

/// Rolls back every pending write, returns inflight compactions to their plans, repairs or removes
/// torn timeline files, and drops the metadata table, which would go stale. Repeatable. Refuses a
/// table whose other writer still has a heartbeat. Leaves alone the pending work of a compactor
/// that runs elsewhere.
///
/// `confirm_owner`, if given, is called after all is planned and before anything changes. It should
/// fail if a successor has taken over, whose commit in progress would look like a failed one.
///
/// Crash points: `hudi.rollback-requested`, `hudi.rollback-file`, `hudi.rollback-completed`,
/// `hudi.metadata-table`.
Status RecoverTable(Table* table, const CompactionPolicy& compaction,
                    const std::function<Status()>& confirm_owner = nullptr);

}  // namespace inlet::hudi
