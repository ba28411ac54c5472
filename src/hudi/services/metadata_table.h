// Inlet does not keep Hudi's metadata table current. Left stale, it would hide new files from the
// readers that use it, so it is dropped.
#pragma once

#include "hudi/services/take_over.h"
#include "hudi/timeline/timeline.h"

namespace inlet::hudi {

/// Fails if the table has a metadata table that Inlet may not drop. Dropping needs no permission if
/// a table service made it since Inlet's last commit, and it only lists files.
Status CheckMetadataTable(const Table& table, const Timeline& timeline, const TakeOver& take_over);

/// Takes the metadata table out of use, and deletes it unless another program is at work in the
/// table. It is idempotent. Crash point: `hudi.metadata-table`.
Status DropMetadataTable(Table* table, const Timeline& timeline);

}  // namespace inlet::hudi
