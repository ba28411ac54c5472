#include "functions/aggregates/accumulator.h"

#include <arrow/api.h>

#include <numeric>

#include "functions/aggregates/accumulators.h"

namespace inlet {
namespace {

AccumulatorPtr MakeReduction(const AggregateCall& call, const ArrowTypePtr& argument) {
  switch (call.reduction) {
    case Reduction::kCount:
      return MakeCountAccumulator();
    case Reduction::kSum:
      return MakeSumAccumulator(call.type);
    case Reduction::kMultiset:
      return MakeMultisetAccumulator(call.type, argument);
    case Reduction::kMin:
    case Reduction::kMax:
      if (auto numeric =
              MakeNumericExtremeAccumulator(call.reduction == Reduction::kMax, argument)) {
        return numeric;
      }
      [[fallthrough]];
    default:
      return MakeValueAccumulator(call, argument);
  }
}

}  // namespace

AccumulatorPtr MakeAccumulator(const AggregateCall& call, const ArrowTypePtr& argument) {
  AccumulatorPtr reduction = MakeReduction(call, argument);
  if (!call.distinct) return reduction;
  return MakeDistinctAccumulator(std::move(reduction), argument);
}

Result<SlotElements> FlattenPartials(Slots slots, const arrow::Array& lists) {
  const auto& partials = static_cast<const arrow::ListArray&>(lists);
  SlotElements flat;
  for (int64_t row = 0; row < partials.length(); ++row) {
    if (partials.IsNull(row)) continue;
    flat.slots.insert(flat.slots.end(), partials.value_length(row), slots[row]);
  }
  ARROW_ASSIGN_OR_RAISE(flat.elements, partials.Flatten());
  return flat;
}

ArrayPtr MakeListPartials(std::vector<int32_t> offsets, const ArrayPtr& elements) {
  const int64_t rows = std::ssize(offsets) - 1;
  return std::make_shared<arrow::ListArray>(
      arrow::list(elements->type()), rows, arrow::Buffer::FromVector(std::move(offsets)), elements);
}

ArrayPtr MakeSingleListPartials(const ArrayPtr& elements) {
  std::vector<int32_t> offsets(elements->length() + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  return MakeListPartials(std::move(offsets), elements);
}

}  // namespace inlet
