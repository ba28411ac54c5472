#pragma once

#include "types/rows.h"

namespace inlet {

/// Returns what Operator::Pull gives after a step of work that made no rows.
inline BatchPtr CallAgain() { return MakeBatch(0, {}); }

}  // namespace inlet
