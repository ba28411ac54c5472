#pragma once

#include "runtime/api/operator.h"

namespace inlet {

/// Makes an operator that passes on all of input 0, then all of input 1, and so on.
OperatorFactory MakeConcatenate(int inputs);

}  // namespace inlet
