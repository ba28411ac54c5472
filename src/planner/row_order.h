// Rows reach a parallel operator in an order that changes from run to run. These rules find the
// steps whose results would show that, so that they can run in one task instead.
#pragma once

#include "planner/planning.h"

namespace inlet::planner {

/// Returns whether the step becomes an operator rather than a transform.
bool KeepsState(const Node& node);

/// Adds the scans of an optimised query to Planning::scan_counts.
void CountScans(Planning& planning, const Node& node);

/// Returns whether the step must see its input in the order of a single task. REQUIRES: the scans
/// of the whole statement have been counted.
bool NeedsSerialInput(const Planning& planning, const Node& node);

}  // namespace inlet::planner
