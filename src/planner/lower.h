// Lowering turns a pruned plan into transforms and operators.
#pragma once

#include <string>
#include <vector>

#include "planner/graph_builder.h"

namespace inlet::planner {

/// Returns the node's rows, and adds the operators that they need to the graph. With `final_rows`,
/// a changelog must end, and gives the rows that are left then.
Result<Stream> Lower(const Planning& planning, GraphBuilder& graph, const Node& node,
                     bool final_rows);

/// Makes the stream's batches the values, under these names. With `changelog` the row kind follows.
Status Project(const Planning& planning, Stream& stream, Expressions values,
               std::vector<std::string> names, bool changelog);

}  // namespace inlet::planner
