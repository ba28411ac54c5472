// What a change stream needs on its way to a sink that replaces rows by key.
#pragma once

#include "operators/changelog/keyed_changes.h"
#include "planner/plan.h"

namespace inlet::planner {

/// A table of upserts whose deletes lack what a value of the node's columns is made from, or null.
const ScannedTable* UpsertsWithout(const Node& node, const Expression& value);

}  // namespace inlet::planner
