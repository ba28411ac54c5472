// Recognition finds the operators that run a plan's stateful steps on a stream.
#pragma once

#include "planner/planning.h"

namespace inlet::planner {

/// Gives every node its stream properties, and rewrites those over a stream into continuous steps.
/// It refuses what no operator can do on a stream. REQUIRES: the plan is pruned.
Result<NodePtr> RecognizeStreams(Planning& planning, const Node& node);

/// Derives the properties of all nodes again.
NodePtr Rederive(const Planning& planning, const Node& node);

}  // namespace inlet::planner
