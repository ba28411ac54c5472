#pragma once

#include "planner/bind/binder.h"

namespace inlet::planner {

/// Binds a generator in a select list, and gives its columns.
Result<Scope> BindSelectedGenerator(const Clause& clause, const sql::SelectItem& item);

}  // namespace inlet::planner
