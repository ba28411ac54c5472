#pragma once

#include <string>

#include "planner/plan.h"

namespace inlet::planner {

/// The heading with the values, and under it the pruned plan, one step a line.
std::string Explain(const Columns& columns, const std::string& heading, const Expressions& values,
                    const Node& node);

}  // namespace inlet::planner
