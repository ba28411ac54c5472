#pragma once

#include <set>
#include <vector>

namespace inlet::planner {

using ColumnId = int;
using ColumnIds = std::vector<ColumnId>;
using ColumnSet = std::set<ColumnId>;

}  // namespace inlet::planner
