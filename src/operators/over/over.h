#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "functions/aggregates/aggregate_call.h"
#include "runtime/api/operator.h"
#include "types/sort_column.h"

namespace inlet {

/// A frame edge is one end of the rows that an OVER function sees.
struct FrameEdge {
  enum class Kind {
    /// The partition's end.
    kUnbounded,
    /// `rows` after the current row, or before it if negative.
    kRows,
    /// The end of the rows that sort equal to the current one.
    kPeers,
    /// The end of the rows whose `key` is within the current row's `bound`. The two columns have
    /// one type, and sort as the first of the order does.
    kValue,
  };

  Kind kind = Kind::kUnbounded;
  int64_t rows = 0;
  int key = 0;
  int bound = 0;
  /// If the bound is a constant time from the key, this is that time, which is negative before it.
  std::optional<int64_t> millis = {};
};

struct OverCall {
  AggregateCall aggregate;
  FrameEdge start;
  FrameEdge end;
};

struct OverSpec {
  std::vector<int> partition;
  std::vector<SortColumn> order;
  /// Whether the later of two equal rows comes first.
  bool latest_first = false;
  std::vector<OverCall> calls;
};

/// Makes an OVER for input that ends, which gives each row followed by the calls. All rows of a
/// partition must reach one task. Rows that sort equal are taken in the order of their arrival.
OperatorFactory MakeOver(OverSpec spec);

}  // namespace inlet
