#pragma once

#include <vector>

#include "planner/planner.h"

namespace inlet::statements {

/// Returns the view `name`, in a form that means the same in any later session. `columns` renames
/// the query's, and may be empty. Changes nothing.
Result<TableDefinition> DefineView(const QualifiedName& name, const sql::StoredQuery& query,
                                   const std::vector<sql::Identifier>& columns,
                                   PlanContext& context);

}  // namespace inlet::statements
