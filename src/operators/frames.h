#pragma once

#include "operators/bounded_query.h"
#include "operators/rows.h"

namespace inlet {

/// Row i sees the rows from `begin[i]` up to `end[i]`. Neither ever goes back.
struct Frames {
  RowNumbers begin;
  RowNumbers end;
};

/// One value for each row of the batch.
Result<ArrayPtr> ReduceFrames(const AggregateCall& call, const arrow::RecordBatch& batch,
                              const Frames& frames);

/// Numbers that compare as the values do in the given order.
Result<RowNumbers> RankValues(const ArrayPtr& values, bool descending, bool nulls_first);

}  // namespace inlet
