#include "operators/stateless/values.h"

#include <arrow/api.h>

#include "types/rows.h"

namespace inlet {
namespace {

class Values : public Operator {
 public:
  Values(std::vector<Expressions> rows, int64_t batch_rows)
      : rows_(std::move(rows)), batch_rows_(batch_rows) {}

  Status Push(int /*input*/, const BatchPtr& /*rows*/) override {
    return Status::UnknownError("VALUES has no input");
  }

  Result<BatchPtr> Pull() override {
    const BatchPtr one_row = MakeBatch(1, {});
    std::vector<BatchPtr> batches;
    while (next_ < rows_.size() && std::ssize(batches) < batch_rows_) {
      arrow::ArrayVector values;
      for (const ExpressionPtr& cell : rows_[next_++]) {
        ARROW_ASSIGN_OR_RAISE(values.emplace_back(), cell->Evaluate(*one_row));
      }
      batches.push_back(MakeBatch(1, std::move(values)));
    }
    return batches.empty() ? BatchPtr() : ConcatenateRows(batches);
  }

 private:
  std::vector<Expressions> rows_;
  int64_t batch_rows_;
  size_t next_ = 0;
};

}  // namespace

OperatorFactory MakeValues(std::vector<Expressions> rows) {
  return [rows = std::move(rows)](const OperatorContext& context) {
    return std::make_unique<Values>(rows, context.batch_rows);
  };
}

}  // namespace inlet
