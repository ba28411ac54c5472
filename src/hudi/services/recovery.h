// Recovery cleans up what an earlier writer left unfinished.
#pragma once

#include "hudi/services/take_over.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {

/// Undoes the pending instants that are Inlet's own or are taken over, and repairs or removes torn
/// timeline files. An inflight compaction returns to its plan. It is idempotent. Other programs'
/// table services are left alone. Another's pending write, or a metadata table that has to stay, is
/// an error, and nothing is then changed.
///
/// Crash points: `hudi.rollback-requested`, `hudi.rollback-file`, `hudi.rollback-completed`.
Status RecoverTable(Table* table, const TakeOver& take_over);

}  // namespace inlet::hudi
