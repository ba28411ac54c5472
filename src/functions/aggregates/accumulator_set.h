#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <vector>

#include "functions/aggregates/accumulator.h"

namespace inlet {

/// An accumulator set has an accumulator for each call of a GROUP BY. It gives each its argument,
/// from the rows that pass its FILTER. Partials and results have one column for each call.
class AccumulatorSet {
 public:
  AccumulatorSet(std::vector<AggregateCall> calls, const Fields& input);

  void Resize(int64_t slots);
  Status Add(Slots slots, const arrow::RecordBatch& rows);
  Status Merge(Slots slots, std::span<const ArrayPtr> partials);

  Result<arrow::ArrayVector> Partials(Slots slots) const;
  Result<arrow::ArrayVector> Results(Slots slots) const;
  /// Returns the partials of each row on its own.
  Result<arrow::ArrayVector> PartialsOfRows(const arrow::RecordBatch& rows) const;

  int64_t memory_bytes() const;

 private:
  std::vector<AggregateCall> calls_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
};

/// Returns for each row whether it passes the call's FILTER, which is always so without one.
std::vector<bool> PassesFilter(const AggregateCall& call, const arrow::RecordBatch& rows);

}  // namespace inlet
