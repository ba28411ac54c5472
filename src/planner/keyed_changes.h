// What a change stream needs on its way to a sink that replaces rows by key.
#pragma once

#include "operators/changelog/keyed_changes.h"
#include "planner/plan.h"

namespace inlet::planner {

/// Returns a table of upserts whose deletes lack a column that `value` is made from, or null if
/// there is none.
const ScannedTable* UpsertsWithout(const Node& node, const Expression& value);

}  // namespace inlet::planner
