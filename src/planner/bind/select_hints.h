// The hints after SELECT name tables of its FROM clause. STATE_TTL gives the state of a join or a
// GROUP BY a TTL, and LOOKUP makes a lookup join retry.
#pragma once

#include <optional>

#include "planner/bind/binder.h"

namespace inlet::planner {

/// Checks that each hint names a table in the FROM clause, and has the right values.
Status CheckHints(const sql::Select& select);

/// These return what the hints, which may be null, give a table. REQUIRES: they are checked.
std::optional<Duration> FindTtlHint(const sql::SelectHints* hints, const sql::TableRef& table);
LookupRetry FindRetryHint(const sql::SelectHints* hints, const sql::TableRef& table);

}  // namespace inlet::planner
