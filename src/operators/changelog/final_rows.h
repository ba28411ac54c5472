#pragma once

#include <vector>

#include "runtime/api/operator.h"

namespace inlet {

/// Makes an operator that gives what is left of a change stream at its end, without the row kind.
/// A retraction removes the latest row with the same `key`; if `unique`, so does a new row.
OperatorFactory MakeFinalRows(std::vector<int> key, bool unique);

}  // namespace inlet
