#pragma once

#include <optional>
#include <vector>

#include "connectors/scan_condition.h"
#include "planner/planning.h"

namespace inlet::planner {

/// Returns the position of the physical column that a value is, perhaps in a wider type. The value
/// reads the table's columns by position.
std::optional<int> FindStoredColumn(const ScannedTable& table, const ExpressionPtr& value);

/// Returns what a source can be told of the rows that some scans of one table want.
ScanCondition MakeScanCondition(const Planning& planning, const std::vector<const Scan*>& scans);

}  // namespace inlet::planner
