#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>

#include "base/status.h"
#include "functions/aggregates/aggregate_call.h"
#include "types/batch.h"
#include "types/key_table.h"

namespace inlet {

/// An accumulator holds the state of one aggregate call for many groups, each in a slot, and
/// updates it a column at a time. Wherever it takes slots and an array, row i belongs to slot i of
/// the list, and a slot may be listed many times.
///
/// A partial is the state of one slot as an Arrow value, which another accumulator of the same call
/// can merge. A NULL partial is the state of no values.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Grows to this many slots. The new ones have no values.
  virtual void Resize(int64_t slots) = 0;
  /// Adds values, in their order. It skips NULLs unless the call keeps them.
  virtual Status Add(Slots slots, const ArrayPtr& values) = 0;
  /// Adds the values that the partials stand for, as if they came after those already here.
  virtual Status Merge(Slots slots, const ArrayPtr& partials) = 0;

  virtual Result<ArrayPtr> Partials(Slots slots) const = 0;
  virtual Result<ArrayPtr> Results(Slots slots) const = 0;
  /// Returns the partial of each value on its own, without using a slot.
  virtual Result<ArrayPtr> PartialsOfValues(const ArrayPtr& values) const = 0;

  virtual int64_t memory_bytes() const = 0;
};

/// Makes the accumulator of a call whose argument has this type. It applies the call's DISTINCT,
/// while its FILTER is left to AccumulatorSet.
std::unique_ptr<Accumulator> MakeAccumulator(const AggregateCall& call,
                                             const std::shared_ptr<arrow::DataType>& argument);

}  // namespace inlet
