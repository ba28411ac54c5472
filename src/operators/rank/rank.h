// These number the rows of each key on a stream, as ROW_NUMBER does.
#pragma once

#include <vector>

#include "operators/keyed/keyed_spec.h"
#include "operators/window/window_clock.h"
#include "runtime/api/operator.h"
#include "types/sort_column.h"

namespace inlet {

struct RankSpec {
  KeyedInput input;
  /// Rows that sort equal are ranked by their arrival: the earliest first, or else the latest.
  std::vector<SortColumn> order;
  bool latest_first = false;
  /// The rows with these ranks are kept, counted from 1.
  int64_t first = 1;
  int64_t last = 1;
  /// This says whether the rank follows the input's columns.
  bool gives_rank = false;
  ChangeOutput output;

  Fields OutputColumns() const {
    return input.columns + (gives_rank ? Fields{{"rank", Type::Of(TypeId::kBigInt)}} : Fields());
  }
};

/// Makes a Top-N, which gives the changes to the kept rows.
OperatorFactory MakeTopN(RankSpec spec);

/// Makes a Top-1 of inserts by one time column or, without an order, by arrival.
OperatorFactory MakeDeduplicate(RankSpec spec);

/// Makes a Top-N of each window, which gives its rows when the window ends. The window is part of
/// the key, and its end is in column `window_end`.
OperatorFactory MakeWindowTopN(RankSpec spec, WindowClock clock, int window_end);

/// Makes an operator that follows each row with which copy of it this is, from 1. The key must have
/// all columns.
OperatorFactory MakeNumberCopies(RankSpec spec);

}  // namespace inlet
