#pragma once

#include "planner/planning.h"

namespace inlet::planner {

/// Moves each condition as near to its table as it can go. A scan notes those that reach it,
/// and equalities between the inputs of a join become its keys.
Result<NodePtr> PushDownFilters(Planning& planning, const NodePtr& node);

/// Drops what the `needed` columns do not depend on, and fills in each node's `outputs`.
NodePtr Prune(const Node& node, const ColumnSet& needed);
NodePtr Prune(const Node& node, const Expressions& needed);

}  // namespace inlet::planner
