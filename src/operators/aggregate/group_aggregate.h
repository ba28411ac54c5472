#pragma once

#include <vector>

#include "functions/aggregates/aggregate_call.h"
#include "operators/keyed/keyed_spec.h"
#include "runtime/api/operator.h"
#include "runtime/api/transform.h"

namespace inlet {

/// Stream aggregates are the calls of a GROUP BY on a stream, with the input that they read.
struct StreamAggregates {
  KeyedInput input;
  std::vector<AggregateCall> calls;
  /// If the rows are partial aggregates, this column says how many rows each stands for.
  std::optional<int> row_count;
};

/// Makes a GROUP BY on a stream. Its rows have the key and then the calls, and each row of input
/// updates its key's.
OperatorFactory MakeGroupAggregate(StreamAggregates aggregates, ChangeOutput output);

/// Returns a transform that reduces each batch to a row for each value of the key and of the
/// columns in `also_by`, so that fewer rows cross the exchange. It changes the aggregates and
/// `also_by` to take those rows. REQUIRES: CanAggregateLocally, and the input has only inserts.
TransformPtr MakePreAggregate(StreamAggregates& aggregates, std::vector<int>& also_by);

}  // namespace inlet
