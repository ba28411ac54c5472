#include "operators/changelog/keyed_changes.h"

#include <arrow/api.h>

#include <algorithm>
#include <span>

#include "operators/changelog/keep_last.h"
#include "types/key_encoder.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet {
namespace {

class DeleteOfOldRows : public Transform {
 public:
  explicit DeleteOfOldRows(std::vector<int> key) : key_(std::move(key)) {}

  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    const std::span<const RowKind> kinds = RowKindsOf(*batch);
    if (std::ranges::find(kinds, RowKind::kUpdateBefore) == kinds.end()) return batch;
    const int64_t rows = batch->num_rows();
    const EncodedKeys keys = EncodeKeys(ColumnsAt(*batch, key_), rows);
    arrow::Int8Builder settled;
    ARROW_RETURN_NOT_OK(settled.Reserve(rows));
    for (int64_t row = 0; row < rows; ++row) {
      const bool is_replaced =
          row + 1 < rows && kinds[row + 1] == RowKind::kUpdateAfter && keys[row] == keys[row + 1];
      const bool is_gone = kinds[row] == RowKind::kUpdateBefore && !is_replaced;
      settled.UnsafeAppend(static_cast<int8_t>(is_gone ? RowKind::kDelete : kinds[row]));
    }
    arrow::ArrayVector columns = batch->columns();
    ARROW_ASSIGN_OR_RAISE(columns.back(), settled.Finish());
    return arrow::RecordBatch::Make(batch->schema(), rows, std::move(columns));
  }

 private:
  std::vector<int> key_;
};

class NotNullCheckOfNewRows : public Transform {
 public:
  explicit NotNullCheckOfNewRows(NotNullSpec spec)
      : spec_(std::move(spec)), check_(MakeNotNullCheck(spec_)) {}

  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    arrow::ArrayVector with_nulls = ColumnsAt(*batch, spec_.columns);
    std::erase_if(with_nulls, [](const ArrayPtr& column) { return column->null_count() == 0; });
    if (with_nulls.empty()) return batch;
    const std::span<const RowKind> kinds = RowKindsOf(*batch);
    RowNumbers kept;
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      const auto is_valid = [&](const ArrayPtr& column) { return column->IsValid(row); };
      if (kinds[row] == RowKind::kDelete || std::ranges::all_of(with_nulls, is_valid)) {
        kept.push_back(row);
      } else if (!spec_.drop) {
        return check_->Apply(batch->Slice(row, 1));
      }
    }
    if (std::ssize(kept) == batch->num_rows()) return batch;
    return TakeRows(*batch, kept);
  }

 private:
  NotNullSpec spec_;
  /// Gives the error.
  TransformPtr check_;
};

}  // namespace

TransformPtr MakeDeleteOfOldRows(std::vector<int> key) {
  return std::make_shared<DeleteOfOldRows>(std::move(key));
}

TransformPtr MakeNotNullCheckOfNewRows(NotNullSpec spec) {
  return std::make_shared<NotNullCheckOfNewRows>(std::move(spec));
}

}  // namespace inlet
