#include <arrow/api.h>

#include "operators/stateless/transforms.h"
#include "types/take.h"

namespace inlet {
namespace {

class Filter : public Transform {
 public:
  Filter(ExpressionPtr condition, std::vector<int> kept)
      : condition_(std::move(condition)), kept_(std::move(kept)) {}

  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr mask, condition_->Evaluate(*batch));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr kept, batch->SelectColumns(kept_));
    return FilterRows(*kept, static_cast<const arrow::BooleanArray&>(*mask));
  }

 private:
  ExpressionPtr condition_;
  std::vector<int> kept_;
};

class NotNullCheck : public Transform {
 public:
  explicit NotNullCheck(NotNullSpec spec) : spec_(std::move(spec)) {}

  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    BatchPtr rows = batch;
    for (const int position : spec_.columns) {
      const ArrayPtr column = rows->column(position);
      if (column->null_count() == 0) continue;
      if (!spec_.drop) {
        return Error(
            "column '{}' of {} is NOT NULL, but a row has NULL in it; filter such rows out, or "
            "SET 'table.exec.sink.not-null-enforcer' = 'DROP'",
            rows->column_name(position), spec_.table);
      }
      const auto is_valid = std::make_shared<arrow::BooleanArray>(
          column->length(), column->null_bitmap(), nullptr, 0, column->offset());
      ARROW_ASSIGN_OR_RAISE(rows, FilterRows(*rows, *is_valid));
    }
    return rows;
  }

 private:
  NotNullSpec spec_;
};

class EventTimeCheck : public Transform {
 public:
  EventTimeCheck(int time, std::string feature) : time_(time), feature_(std::move(feature)) {}

  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    if (batch->column_data(time_)->GetNullCount() == 0) return batch;
    return Error("a row has no event time, which {} needs", feature_);
  }

 private:
  int time_;
  std::string feature_;
};

}  // namespace

TransformPtr MakeEventTimeCheck(int time, std::string feature) {
  return std::make_shared<EventTimeCheck>(time, std::move(feature));
}

TransformPtr MakeFilter(ExpressionPtr condition, std::vector<int> kept) {
  return std::make_shared<Filter>(std::move(condition), std::move(kept));
}

TransformPtr MakeNotNullCheck(NotNullSpec spec) {
  return std::make_shared<NotNullCheck>(std::move(spec));
}

}  // namespace inlet
