#pragma once

#include <vector>

#include "functions/aggregates/aggregate_call.h"
#include "runtime/api/operator.h"
#include "types/type.h"

namespace inlet {

enum class AggregatePhase {
  /// Takes rows, and gives results. All rows of a key must reach one task.
  kComplete,
  /// Takes any share of the rows, and gives the keys followed by partial results. It holds a
  /// bounded number of groups, so it may give a key many times.
  kLocal,
  /// Takes what kLocal gives, and gives results. All rows of a key must reach one task.
  kGlobal,
};

struct AggregateSpec {
  std::vector<int> keys;
  std::vector<AggregateCall> calls;
  /// The columns that `keys` and `calls` refer to, which for kGlobal are those of kLocal's input.
  Fields input;
  AggregatePhase phase = AggregatePhase::kComplete;
};

/// Makes a GROUP BY over input that ends. A result has the keys, then the calls. Without keys,
/// kComplete and kGlobal give one row even if they took none.
OperatorFactory MakeAggregate(AggregateSpec spec);

/// Returns whether the calls may be split into kLocal and kGlobal.
bool CanAggregateLocally(const std::vector<AggregateCall>& calls);

}  // namespace inlet
