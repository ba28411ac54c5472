#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/api/operator.h"
#include "types/sort_column.h"

namespace inlet {

enum class SortPhase {
  /// Sorts all rows in one task.
  kComplete,
  /// Sorts one task's share of the rows, and adds a column that only kGlobal understands.
  kLocal,
  /// Merges in one task what kLocal gave. The tasks' rows may be interleaved, but each task's must
  /// arrive in their order.
  kGlobal,
};

struct SortSpec {
  std::vector<SortColumn> order;
  /// If set, only that many rows are given, and little more than that many are held.
  std::optional<int64_t> limit;
  SortPhase phase = SortPhase::kComplete;
};

/// Makes an ORDER BY over input that ends. Equal rows keep their order; of equal rows from several
/// tasks, those of the lower task come first.
OperatorFactory MakeSort(SortSpec spec);

}  // namespace inlet
