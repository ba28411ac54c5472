// Changelog inference has two sweeps. Upwards, DeriveProperties finds what changes each step gives.
// Downwards, this pass tells each step what its reader needs of them.
#pragma once

#include <optional>

#include "planner/planning.h"

namespace inlet::planner {

/// A changelog need is what a reader asks of its input.
struct ChangelogNeed {
  /// The reader takes the rows that are left at the end, and finds them itself.
  bool is_final = false;
  /// Every update and delete must come with its old row, and no change twice.
  bool is_exact = false;
  /// The reader takes old rows where they cost no state.
  bool wants_old_rows = false;
  /// It relies on these columns to stay the same in an update, and to be there in a delete. Old
  /// rows can be left out only by a step whose key holds them all.
  ColumnSet stable;
  /// It finds the row that a change replaces or deletes by those columns alone.
  bool finds_by_key = false;
};

/// Returns the plan with upserts normalised where old rows are needed, and with old rows left out
/// where they are not. The plan must be pruned again.
NodePtr InferChangelog(const Planning& planning, const Node& node, const ChangelogNeed& need);

/// Returns whether the changes of several rows may meet under one value of `key`, a sink's.
bool NeedsMaterializer(const Node& node, ColumnSet key);

/// Returns the plan with a step that keeps one row for each value of `key`, a sink's. Values that
/// the key does not need are computed after that step.
NodePtr AddMaterializer(const Planning& planning, const NodePtr& node, const ColumnIds& key,
                        const Span& span);

}  // namespace inlet::planner
