#pragma once

#include "planner/planner.h"

namespace inlet::statements {

/// Returns the table that the statement describes, with LIKE or AS SELECT worked in. Changes
/// nothing.
Result<TableDefinition> DefineTable(const sql::CreateTable& create, PlanContext& context);

}  // namespace inlet::statements
