// These let a source decode only those fields of its ROW columns that a query reads.
#pragma once

#include "planner/planning.h"

namespace inlet::planner {

/// Makes each field that the steps right above a scan read a column of that scan.
Result<NodePtr> PushDownFields(Planning& planning, const NodePtr& node);

/// Changes the columns that the values read to types without the fields that they do not read, and
/// returns those types by position.
Result<std::map<int, Type>> NarrowRows(Expressions& values);

}  // namespace inlet::planner
