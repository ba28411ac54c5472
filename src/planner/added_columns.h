#pragma once

#include <vector>

#include "planner/bind/insert.h"
#include "runtime/api/abilities/schema_evolution.h"

namespace inlet::planner {

/// For `inlet.schema-evolution`: finds the INSERTs that copy a whole table, and has them write the
/// columns that it has gained too. Comes before their queries are pruned.
Status CarryAddedColumns(Planning& planning, std::vector<BoundInsert>& inserts);

}  // namespace inlet::planner
