// Each of Flink's aggregate functions is bound as scalar expressions around a few reductions.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "planner/bind/binder.h"

namespace inlet::planner {

/// An AddReduction adds a reduction to a GROUP BY or an OVER, and gives the column of its result.
using AddReduction = std::function<ExpressionPtr(const AggregateCall&)>;

bool IsAggregate(std::string_view name);
/// Returns the aggregates' names, for messages.
std::vector<std::string> ListAggregates();

/// Binds a call of an aggregate. Its arguments are bound in the clause `input`.
Term BindAggregate(const Clause& input, const sql::Expr& call, const AddReduction& add);

}  // namespace inlet::planner
