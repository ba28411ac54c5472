#pragma once

#include <optional>

#include "types/type.h"

namespace inlet {

/// A reduction is what SQL's aggregate and OVER functions are built from. Of no values, kCount
/// gives 0, kMultiset an empty one, and the others NULL. kSum takes BIGINT, which wraps, FLOAT,
/// which is rounded at each step, DOUBLE, or DECIMAL, which gives NULL past 38 digits.
enum class Reduction { kCount, kSum, kMin, kMax, kFirst, kLast, kList, kMultiset };

/// An aggregate call applies a reduction to one column. Columns are given by position.
struct AggregateCall {
  Reduction reduction = Reduction::kCount;
  int argument = 0;
  /// A boolean column: only rows where it is true count.
  std::optional<int> filter;
  bool distinct = false;
  /// Whether kFirst, kLast and kList count a NULL as a value.
  bool keeps_nulls = false;
  /// The type of the result.
  Type type;

  bool operator==(const AggregateCall&) const = default;
};

/// Returns whether the order of the rows decides the result, by more than the rounding of a DOUBLE.
inline bool DependsOnOrder(const AggregateCall& call) {
  return call.reduction == Reduction::kFirst || call.reduction == Reduction::kLast ||
         call.reduction == Reduction::kList || call.reduction == Reduction::kMultiset ||
         (call.reduction == Reduction::kSum && call.type.id == TypeId::kFloat);
}

}  // namespace inlet
