// These read a table's completed writes, archived ones included.
#pragma once

#include <string>
#include <vector>

#include "hudi/timeline/timeline.h"

namespace inlet::hudi {

struct CompletedWrite {
  Instant instant;
  CommitMetadata metadata;
};

/// Returns the archived writes whose order_time is `from` or later ("" for all), in that order,
/// without those that `active` still has. Reads only the archive's files that can hold one, in
/// either layout. The data files that they name may have been cleaned.
Result<std::vector<CompletedWrite>> ReadArchivedWrites(const Table& table, const Timeline& active,
                                                       const std::string& from);

/// Returns the oldest time as of which the table can still be read whole, by the newest clean; ""
/// if no clean says.
Result<std::string> EarliestRetained(const Table& table, const Timeline& timeline);

}  // namespace inlet::hudi
