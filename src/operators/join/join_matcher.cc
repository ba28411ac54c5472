#include "operators/join/join_matcher.h"

#include <arrow/api.h>

#include <algorithm>
#include <ranges>

#include "types/take.h"

namespace inlet {
namespace {

Result<BatchPtr> NullRows(const Fields& fields, int64_t rows) {
  arrow::ArrayVector columns;
  for (const Field& field : fields) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(),
                          arrow::MakeArrayOfNull(ToArrow(field.type), rows));
  }
  return MakeBatch(rows, std::move(columns));
}

}  // namespace

Result<BatchPtr> JoinMatcher::Match(const BatchPtr& left, const RowStore& right,
                                    RowPairs* pairs) const {
  ARROW_ASSIGN_OR_RAISE(BatchPtr joined, Pair(left, right, *pairs));
  if (!spec_.condition) return joined;
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr mask, spec_.condition->Evaluate(*joined));
  const auto& matches = static_cast<const arrow::BooleanArray&>(*mask);
  size_t kept = 0;
  for (int64_t pair = 0; pair < joined->num_rows(); ++pair) {
    pairs->left[kept] = pairs->left[pair];
    pairs->right[kept] = pairs->right[pair];
    kept += matches.IsValid(pair) && matches.Value(pair) ? 1 : 0;
  }
  pairs->left.resize(kept);
  pairs->right.resize(kept);
  return FilterRows(*joined, matches);
}

Result<BatchPtr> JoinMatcher::Pair(const BatchPtr& left, const RowStore& right,
                                   const RowPairs& pairs) const {
  BatchPtr lefts = left;
  const auto every_row = std::views::iota(0, static_cast<int32_t>(left->num_rows()));
  if (!std::ranges::equal(pairs.left, every_row)) {
    ARROW_ASSIGN_OR_RAISE(lefts, TakeRows(*left, pairs.left));
  }
  // A right key is the same as the left one, so it need not be fetched from the store.
  arrow::ArrayVector rights(spec_.right_columns.size());
  for (size_t key = 0; key < spec_.right_keys.size(); ++key) {
    rights[spec_.right_keys[key]] = lefts->column(spec_.left_keys[key]);
  }
  for (int column = 0; column < std::ssize(rights); ++column) {
    if (rights[column]) continue;
    ARROW_ASSIGN_OR_RAISE(rights[column], right.Gather(column, pairs.right));
  }
  return AppendColumns(*lefts, rights);
}

Result<BatchPtr> JoinMatcher::PadLeftRows(const arrow::RecordBatch& left) const {
  ARROW_ASSIGN_OR_RAISE(const BatchPtr nulls, NullRows(spec_.right_columns, left.num_rows()));
  return AppendColumns(left, nulls->columns());
}

Result<BatchPtr> JoinMatcher::PadRightRows(const arrow::RecordBatch& right) const {
  ARROW_ASSIGN_OR_RAISE(const BatchPtr nulls, NullRows(spec_.left_columns, right.num_rows()));
  return AppendColumns(*nulls, right.columns());
}

}  // namespace inlet
