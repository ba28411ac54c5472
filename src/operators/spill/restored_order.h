// Hash partitions give their rows in another order than a table in memory does. Where that could
// show in a result, the input is numbered, and the output is sorted by those numbers.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "operators/spill/hash_partitions.h"
#include "runtime/api/operator.h"
#include "types/sort_column.h"
#include "types/type.h"

namespace inlet {

/// Returns whether an operator must give its rows in the same order, spilled or not. Every step
/// that feeds a serial one runs in one task. With several, the order varies anyway.
inline bool MustRestoreOrder(const OperatorContext& context, SpillLevel level) {
  return context.task_count == 1 && level.depth == 0;
}

inline Field RowNumberField() { return {"", Type::Of(TypeId::kBigInt)}; }

/// Returns the rows with one more column, which counts up from `first`.
BatchPtr AppendRowNumbers(const arrow::RecordBatch& rows, int64_t first);

struct RestoredOrderSpec {
  /// Whether each input gets a last column with the number of the row.
  std::vector<bool> numbers_input = {true};
  std::vector<SortColumn> order;
  /// The columns of the output that are dropped after the sort.
  std::vector<int> dropped;
};

/// Makes an operator that numbers the input of `inner`, and sorts its output stably.
Result<std::unique_ptr<Operator>> RestoreOrder(std::unique_ptr<Operator> inner,
                                               RestoredOrderSpec spec,
                                               const OperatorContext& context);

}  // namespace inlet
