#include "operators/spill/restored_order.h"

#include <arrow/api.h>

#include <algorithm>
#include <numeric>

#include "operators/sort/sort.h"
#include "operators/spill/spilling_operator.h"

namespace inlet {
namespace {

class RestoredOrder : public Operator {
 public:
  RestoredOrder(std::unique_ptr<Operator> inner, std::unique_ptr<Operator> sort,
                RestoredOrderSpec spec)
      : spec_(std::move(spec)), inner_(std::move(inner)), sort_(std::move(sort)) {}

  std::optional<int> selected_input() const override {
    return inner_ ? inner_->selected_input() : std::nullopt;
  }

  Status Push(int input, const BatchPtr& rows) override {
    if (!spec_.numbers_input[input]) return inner_->Push(input, rows);
    const int64_t first = std::exchange(next_number_, next_number_ + rows->num_rows());
    return inner_->Push(input, AppendRowNumbers(*rows, first));
  }

  Status OnEndOfInput(int input) override {
    ++ended_inputs_;
    return inner_->OnEndOfInput(input);
  }

  Result<BatchPtr> Pull() override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr sorted, sort_->Pull());
    if (sorted) return DropNumbers(*sorted);
    if (!inner_) return nullptr;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, inner_->Pull());
    if (rows) {
      if (rows->num_rows() > 0) ARROW_RETURN_NOT_OK(sort_->Push(0, rows));
      return CallAgain();
    }
    if (ended_inputs_ < spec_.numbers_input.size()) return nullptr;
    inner_.reset();
    ARROW_RETURN_NOT_OK(sort_->OnEndOfInput(0));
    return CallAgain();
  }

 private:
  BatchPtr DropNumbers(const arrow::RecordBatch& rows) const {
    arrow::ArrayVector columns;
    for (int column = 0; column < rows.num_columns(); ++column) {
      if (std::ranges::count(spec_.dropped, column) == 0) columns.push_back(rows.column(column));
    }
    return MakeBatch(rows.num_rows(), std::move(columns));
  }

  RestoredOrderSpec spec_;
  /// This is null once it has ended.
  std::unique_ptr<Operator> inner_;
  std::unique_ptr<Operator> sort_;
  int64_t next_number_ = 0;
  size_t ended_inputs_ = 0;
};

}  // namespace

BatchPtr AppendRowNumbers(const arrow::RecordBatch& rows, int64_t first) {
  RowNumbers numbers(rows.num_rows());
  std::iota(numbers.begin(), numbers.end(), first);
  return AppendColumns(rows, {std::make_shared<arrow::Int64Array>(
                                 rows.num_rows(), arrow::Buffer::FromVector(std::move(numbers)))});
}

Result<std::unique_ptr<Operator>> RestoreOrder(std::unique_ptr<Operator> inner,
                                               RestoredOrderSpec spec,
                                               const OperatorContext& context) {
  ARROW_ASSIGN_OR_RAISE(auto sort, MakeSort({.order = spec.order})(context));
  return std::make_unique<RestoredOrder>(std::move(inner), std::move(sort), std::move(spec));
}

}  // namespace inlet
