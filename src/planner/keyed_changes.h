// What a change stream needs on its way to a sink that replaces rows by key.
#pragma once

#include <vector>

#include "planner/plan.h"

namespace inlet::planner {

/// The old row of an update becomes a delete unless the next row is a new one with the same `key`:
/// the update changed the key, or a filter took its new row.
TransformPtr MakeDeleteOfOldRows(std::vector<int> key);

/// As MakeNotNullCheck, but deletes pass: they may hold nothing but their key.
TransformPtr MakeNotNullCheckOfNewRows(NotNullSpec spec);

/// A table of upserts whose deletes lack what a value of the node's columns is made from, or null.
const ScannedTable* UpsertsWithout(const Node& node, const Expression& value);

}  // namespace inlet::planner
