// A STATE_TTL hint gives the state of a join or a GROUP BY a TTL for each table that it names.
#pragma once

#include <optional>

#include "planner/bind/binder.h"

namespace inlet::planner {

/// Checks that each hint names a table in the FROM clause, and has a time for its value.
Status CheckTtlHints(const sql::Select& select);

/// Returns the TTL that the hints give a table by its alias or name. REQUIRES: they are checked.
std::optional<Duration> FindTtlHint(const Properties* hints, const sql::TableRef& table);

}  // namespace inlet::planner
