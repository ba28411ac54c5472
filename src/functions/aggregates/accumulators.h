// These are the kinds of accumulator that MakeAccumulator chooses from.
#pragma once

#include <memory>

#include "functions/aggregates/accumulator.h"

namespace inlet {

using AccumulatorPtr = std::unique_ptr<Accumulator>;
using ArrowTypePtr = std::shared_ptr<arrow::DataType>;

AccumulatorPtr MakeCountAccumulator();
AccumulatorPtr MakeSumAccumulator(const Type& type);
/// Makes a kMin or kMax of numbers or times. Returns null for other types.
AccumulatorPtr MakeNumericExtremeAccumulator(bool is_max, const ArrowTypePtr& type);
/// Makes a kMin, kMax, kFirst, kLast or kList, which keeps values of any type as encoded keys.
AccumulatorPtr MakeValueAccumulator(const AggregateCall& call, const ArrowTypePtr& argument);
AccumulatorPtr MakeMultisetAccumulator(const Type& type, const ArrowTypePtr& argument);
/// Makes an accumulator that passes each slot's values on to `inner` when they first appear.
AccumulatorPtr MakeDistinctAccumulator(AccumulatorPtr inner, const ArrowTypePtr& argument);

/// A list partial's elements are flattened to be merged, each with the slot of its list.
struct SlotElements {
  std::vector<Slot> slots;
  ArrayPtr elements;
};
Result<SlotElements> FlattenPartials(Slots slots, const arrow::Array& lists);

/// Returns lists of the elements, where list i ends at `offsets[i + 1]`.
ArrayPtr MakeListPartials(std::vector<int32_t> offsets, const ArrayPtr& elements);
/// Returns a list of one for each element.
ArrayPtr MakeSingleListPartials(const ArrayPtr& elements);

}  // namespace inlet
