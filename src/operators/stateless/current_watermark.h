#pragma once

#include "runtime/api/operator.h"
#include "types/type.h"

namespace inlet {

/// Makes an operator that follows each row with the watermark, as a timestamp of this type. That is
/// NULL until there is one.
OperatorFactory MakeCurrentWatermark(const Type& type);

}  // namespace inlet
