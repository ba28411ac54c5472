// These bind TUMBLE, HOP, CUMULATE and SESSION, as table functions and in GROUP BY.
#pragma once

#include <string>
#include <string_view>

#include "planner/bind/binder.h"

namespace inlet::planner {

/// A TimeWindow holds the columns that give a row's window.
struct TimeWindow {
  std::string function;
  ExpressionPtr start;
  ExpressionPtr end;
  /// This is the type of the time by which rows were assigned to the window.
  Type time_type;

  /// Adds the window's last instant to the plan, as a time attribute.
  Term HoldTime(const Planning& planning, PlanBuilder& plan) const;
};

/// Binds the constant length of a window, in milliseconds. Only an offset may be 0 or less.
Result<int64_t> BindMillis(Planning& planning, const sql::Expr& expr, bool is_offset = false);

Result<Relation> BindWindowTable(const Environment& environment,
                                 const sql::TableFunction& function);

/// Returns whether it is `TUMBLE(time, ...)` or one of its kin.
bool IsGroupWindow(const sql::Expr& expr);
/// Adds the window to the clause's plan. Sessions are found for each value of `keys`.
Result<TimeWindow> BindGroupWindow(const Clause& clause, const sql::Expr& call,
                                   const ColumnIds& keys);

}  // namespace inlet::planner
