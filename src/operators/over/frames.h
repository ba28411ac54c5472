#pragma once

#include "functions/aggregates/aggregate_call.h"
#include "types/rows.h"

namespace inlet {

/// Frames say that row i sees the rows from `begin[i]` up to `end[i]`. Neither ever goes back.
struct Frames {
  RowNumbers begin;
  RowNumbers end;
};

/// Returns the result of the call over each row's frame.
Result<ArrayPtr> ReduceFrames(const AggregateCall& call, const arrow::RecordBatch& batch,
                              const Frames& frames);

}  // namespace inlet
