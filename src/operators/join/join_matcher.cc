#include "operators/join/join_matcher.h"

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>
#include <arrow/util/bitmap_generate.h>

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

/// Returns these rows, and copies nothing if they are all rows in their order.
Result<BatchPtr> TakeLeftRows(const BatchPtr& left, const std::vector<int32_t>& rows) {
  const auto every_row = std::views::iota(0, static_cast<int32_t>(left->num_rows()));
  return std::ranges::equal(rows, every_row) ? left : TakeRows(*left, rows);
}

/// Returns the values at `rows`, but NULL wherever the bit in `is_valid` is not set.
Result<ArrayPtr> TakeValidValues(const arrow::Array& values, const std::vector<int32_t>& rows,
                                 const std::shared_ptr<arrow::Buffer>& is_valid) {
  if (values.null_count() > 0 || arrow::is_nested(values.type_id())) {
    const arrow::Int32Array indices(std::ssize(rows), arrow::Buffer::Wrap(rows), is_valid);
    return arrow::compute::Take(values, indices, arrow::compute::TakeOptions::NoBoundsCheck());
  }
  // Arrow's Take branches on each index that may be NULL, which costs more than the copy.
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr taken, TakeValues(values, rows));
  const std::shared_ptr<arrow::ArrayData> data = taken->data()->Copy();
  data->buffers[0] = is_valid;
  data->null_count = arrow::kUnknownNullCount;
  return arrow::MakeArray(data);
}

}  // namespace

Result<std::vector<uint8_t>> TestPairs(const Expression& condition, const arrow::RecordBatch& pairs,
                                       DroppedRows* dropped) {
  std::vector<uint8_t> holds(pairs.num_rows());
  const auto test = [&](int64_t first, int64_t count) -> Status {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr mask, condition.Evaluate(*pairs.Slice(first, count)));
    const auto& flags = static_cast<const arrow::BooleanArray&>(*mask);
    for (int64_t at = 0; at < count; ++at) holds[first + at] = flags.IsValid(at) && flags.Value(at);
    return Status::OK();
  };
  const Status whole = test(0, pairs.num_rows());
  if (whole.ok()) return holds;
  if (dropped == nullptr) return whole;
  for (int64_t pair = 0; pair < pairs.num_rows(); ++pair) {
    const Status error = test(pair, 1);
    if (!error.ok()) ARROW_RETURN_NOT_OK(dropped->DropBad(pairs, pair, error));
  }
  return holds;
}

Result<BatchPtr> JoinMatcher::Match(const BatchPtr& left, const RowStore& right,
                                    RowPairs* pairs) const {
  ARROW_ASSIGN_OR_RAISE(BatchPtr joined, Pair(left, right, *pairs));
  if (!spec_.condition) return joined;
  ARROW_ASSIGN_OR_RAISE(const std::vector<uint8_t> matches,
                        TestPairs(*spec_.condition, *joined, dropped_));
  size_t kept = 0;
  for (int64_t pair = 0; pair < joined->num_rows(); ++pair) {
    pairs->left[kept] = pairs->left[pair];
    pairs->right[kept] = pairs->right[pair];
    kept += matches[pair];
  }
  pairs->left.resize(kept);
  pairs->right.resize(kept);
  return FilterRows(*joined, matches);
}

Result<BatchPtr> JoinMatcher::Pair(const BatchPtr& left, const RowStore& right,
                                   const RowPairs& pairs) const {
  ARROW_ASSIGN_OR_RAISE(const BatchPtr lefts, TakeLeftRows(left, pairs.left));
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

Result<BatchPtr> JoinMatcher::InsertLeftRows(const BatchPtr& left, const BatchPtr& joined,
                                             std::vector<int32_t> matched,
                                             std::vector<int32_t> unmatched) const {
  if (unmatched.empty()) return joined;
  if (matched.empty()) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, SelectRows(left, unmatched));
    return PadLeftRows(*rows);
  }
  const int64_t count = std::ssize(matched) + std::ssize(unmatched);
  const auto last_pair = static_cast<int32_t>(matched.size() - 1);
  matched.push_back(INT32_MAX);
  unmatched.push_back(INT32_MAX);
  std::vector<int32_t> left_rows(count);
  std::vector<int32_t> joined_rows(count);
  ARROW_ASSIGN_OR_RAISE(const auto is_joined, arrow::AllocateEmptyBitmap(count));
  int32_t at = 0;
  int32_t pair = 0;
  arrow::internal::GenerateBitsUnrolled(is_joined->mutable_data(), 0, count, [&] {
    const bool is_pair = matched[pair] < unmatched[at - pair];
    left_rows[at] = std::min(matched[pair], unmatched[at - pair]);
    joined_rows[at++] = std::min(pair, last_pair);
    pair += is_pair ? 1 : 0;
    return is_pair;
  });
  ARROW_ASSIGN_OR_RAISE(const BatchPtr lefts, TakeLeftRows(left, left_rows));
  arrow::ArrayVector rights;
  for (const ArrayPtr& column : joined->columns() | std::views::drop(left->num_columns())) {
    ARROW_ASSIGN_OR_RAISE(rights.emplace_back(), TakeValidValues(*column, joined_rows, is_joined));
  }
  return AppendColumns(*lefts, rights);
}

Result<BatchPtr> JoinMatcher::FinishLeftRows(const BatchPtr& left,
                                             std::span<const uint8_t> matched) const {
  if (spec_.kind == JoinKind::kMark) {
    arrow::BooleanBuilder builder;
    ARROW_RETURN_NOT_OK(builder.AppendValues(matched.data(), left->num_rows()));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr marks, builder.Finish());
    return AppendColumns(*left, {marks});
  }
  std::vector<int32_t> unmatched;
  for (int32_t row = 0; row < left->num_rows(); ++row) {
    if (matched[row] == 0) unmatched.push_back(row);
  }
  ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, SelectRows(left, unmatched));
  return PadLeftRows(*rows);
}

Status JoinMatcher::SecondMatchError() const {
  return ErrorAt(spec_.span,
                 "a subquery that is used as a value gave more than one row; aggregate it, "
                 "or use IN");
}

}  // namespace inlet
