#pragma once

#include <string_view>

#include "planner/bind/binder.h"

namespace inlet::planner {

/// Returns whether the function exists only with OVER, as RANK does.
bool NeedsOver(std::string_view name);
/// Returns the names of the functions that need OVER, for messages.
std::vector<std::string> ListOverFunctions();
Term BindOver(const Clause& clause, const sql::Expr& call);

/// Adds one call to the plan, over the partitions and in the order of `over`, and gives its column.
ExpressionPtr AddOverCall(Columns& columns, PlanBuilder& plan, Over over, OverCall call,
                          Origin origin);
/// Acts as AddOverCall, for ROW_NUMBER.
ExpressionPtr AddRowNumber(Columns& columns, PlanBuilder& plan, Over over, Origin origin);

}  // namespace inlet::planner
