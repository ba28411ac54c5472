#pragma once

#include "planner/graph_builder.h"

namespace inlet::planner {

/// Adds the operators of a lookup join after its left input. The right input is no part of the
/// graph.
Result<Stream> LowerLookupJoin(const Planning& planning, GraphBuilder& graph, const Node& node,
                               const Placement& where, Stream left);

}  // namespace inlet::planner
