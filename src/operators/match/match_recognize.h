#pragma once

#include <vector>

#include "operators/keyed/keyed_spec.h"
#include "operators/match/pattern.h"
#include "runtime/api/operator.h"
#include "types/sort_column.h"

namespace inlet {

struct MatchSpec {
  KeyedInput input;
  TimeDomain domain = TimeDomain::kEventTime;
  /// By event time, rows are taken in the order of this column, and then of `order`.
  int time = 0;
  std::vector<SortColumn> order;
  Pattern pattern;
  Span span;
};

/// Makes a MATCH_RECOGNIZE on a stream of inserts. Each match gives the key and the measures.
OperatorFactory MakeMatchRecognize(MatchSpec spec);

}  // namespace inlet
