#include <arrow/api.h>

#include "operators/cursor.h"
#include "operators/row_keys.h"

namespace inlet {
namespace {

Result<BatchPtr> ApplyChanges(const BatchPtr& changes, const std::vector<int>& key, bool unique) {
  const int64_t count = changes->num_rows();
  const int kind_column = changes->num_columns() - 1;
  const auto* kinds = changes->column_data(kind_column)->GetValues<RowKind>(1);
  RowKeys keys;
  ARROW_ASSIGN_OR_RAISE(const RowNumbers ids, keys.Add(ColumnsAt(*changes, key), count));

  // The live rows of each key form a stack.
  RowNumbers top(keys.size(), kNoRow);
  RowNumbers below(count, kNoRow);
  std::vector<bool> live(count);
  for (int64_t row = 0; row < count; ++row) {
    const bool adds = kinds[row] == RowKind::kInsert || kinds[row] == RowKind::kUpdateAfter;
    int64_t& latest = top[ids[row]];
    if (latest != kNoRow && (unique || !adds)) {
      live[latest] = false;
      latest = below[latest];
    }
    if (adds) {
      live[row] = true;
      below[row] = std::exchange(latest, row);
    }
  }

  RowNumbers kept;
  for (int64_t row = 0; row < count; ++row) {
    if (live[row]) kept.push_back(row);
  }
  ARROW_ASSIGN_OR_RAISE(const BatchPtr values, changes->RemoveColumn(kind_column));
  return TakeRows(*values, kept);
}

}  // namespace

BoundedQuery FinalRows(BoundedQuery input, std::vector<int> key, bool unique) {
  return TransformWhole(std::move(input), [key = std::move(key), unique](const BatchPtr& changes) {
    return ApplyChanges(changes, key, unique);
  });
}

}  // namespace inlet
