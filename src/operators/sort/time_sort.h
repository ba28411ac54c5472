#pragma once

#include <vector>

#include "operators/keyed/keyed_spec.h"
#include "runtime/api/operator.h"
#include "types/sort_column.h"

namespace inlet {

struct TimeSortSpec {
  KeyedInput input;
  /// Rows are sorted by this event time, rising, and then by `order`.
  int time = 0;
  std::vector<SortColumn> order;
};

/// Makes an ORDER BY on a stream, which gives each row when the watermark reaches it. A row is late
/// if a row with its time or a later one has been given.
OperatorFactory MakeTimeSort(TimeSortSpec spec);

}  // namespace inlet
