#pragma once

#include "operators/join/join_spec.h"
#include "runtime/api/operator.h"

namespace inlet {

/// Makes a join of inputs that end, which gives the left columns and then the right. It first reads
/// and holds input 1, the right, and then streams input 0 past it. The output is in the order of
/// the left rows, each with its matches in their order. Right rows without a match come last.
OperatorFactory MakeHashJoin(JoinSpec spec);

}  // namespace inlet
