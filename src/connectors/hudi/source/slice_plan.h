// Plans the reading of whole slices: snapshots, and the rows that some commits left.
#pragma once

#include <string>

#include "connectors/hudi/source/position.h"
#include "connectors/hudi/source/table_state.h"
#include "hudi/timeline/file_view.h"

namespace inlet::hudi::source {

/// Returns the scan's end in the order of the timeline, or "". From table version 8 that order is
/// by completion, but an end that is a commit's own instant still includes that commit.
std::string EndOf(const Scan& scan, const Timeline& timeline);

/// Returns the commits that come before the scan's start. Without a start, all but the newest that
/// changed rows.
Result<CommitSet> CommitsBeforeStart(const Scan& scan, const TableState& state);

/// Returns the table's rows at the scan's end, without those that the commits `before` wrote. A Gap
/// if the table can no longer be read as it was then.
Result<Position> PlanSlices(const Scan& scan, const TableState& state, CommitSet before);

Part PartOf(const FileSlice& slice, Part::Kind kind);

/// Returns whether the commit only rearranged rows: a compaction or a clustering.
bool IsTableService(const TableConfig& config, const Instant& commit,
                    const CommitMetadata& metadata);

}  // namespace inlet::hudi::source
