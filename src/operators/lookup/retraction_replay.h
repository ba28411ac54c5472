#pragma once

#include "operators/keyed/keyed_spec.h"
#include "runtime/api/operator.h"

namespace inlet {

/// Makes the operator that follows a lookup join with LookupChanges::kReplayed. It keeps the rows
/// that each left row gave, and takes just those back when the left row is retracted. The input's
/// key tells left rows apart, and its last column is the MatchPlace.
OperatorFactory MakeRetractionReplay(KeyedInput input);

}  // namespace inlet
