#pragma once

#include <string>

#include "planner/planning.h"

namespace inlet::planner {

/// Returns the heading with the values, and under it the pruned plan, one step on each line. With
/// `with_modes`, each step ends with its changelog mode.
std::string Explain(const Planning& planning, const std::string& heading, const Expressions& values,
                    const Node& node, bool with_modes);

}  // namespace inlet::planner
