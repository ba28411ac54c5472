// These operators turn upserts into full changes, and changes into upserts by another key.
#pragma once

#include "operators/keyed/keyed_spec.h"
#include "runtime/api/operator.h"

namespace inlet {

/// Makes an operator that remembers each key's row, so that every update and delete has its old row
/// and no change comes twice. It ignores the old rows of updates; see MakeDeleteOfOldRows.
OperatorFactory MakeChangelogNormalize(KeyedInput input, ChangeOutput output);

/// Makes an operator that remembers all rows of each key, and gives the latest as an upsert. A sink
/// needs it where several rows share its key, or where a key's changes may arrive out of order.
OperatorFactory MakeUpsertMaterialize(KeyedInput input);

}  // namespace inlet
