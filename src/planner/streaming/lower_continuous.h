#pragma once

#include <functional>

#include "planner/graph_builder.h"

namespace inlet::planner {

/// Adds the operator of a continuous step, and returns its rows. `lower_input` gives those of an
/// input, unless the query has that operator already.
Result<Stream> LowerContinuous(const Planning& planning, GraphBuilder& graph, const Node& node,
                               const std::function<Result<Stream>(size_t index)>& lower_input);

}  // namespace inlet::planner
