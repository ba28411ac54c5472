#include "operators/stateless/current_watermark.h"

#include <arrow/api.h>

#include <utility>

#include "types/rows.h"

namespace inlet {
namespace {

class CurrentWatermark : public Operator {
 public:
  explicit CurrentWatermark(const Type& type) : watermark_(ToArrow(type)) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr column,
                          arrow::MakeArrayFromScalar(watermark_, rows->num_rows()));
    output_ = AppendColumns(*rows, {column});
    return Status::OK();
  }

  Result<BatchPtr> Pull() override { return std::exchange(output_, nullptr); }

  Status OnWatermark(int64_t millis) override {
    watermark_.is_valid = !__builtin_mul_overflow(millis, 1000, &watermark_.value);
    return Status::OK();
  }

 private:
  arrow::TimestampScalar watermark_;
  BatchPtr output_;
};

}  // namespace

OperatorFactory MakeCurrentWatermark(const Type& type) {
  return [type](const OperatorContext&) { return std::make_unique<CurrentWatermark>(type); };
}

}  // namespace inlet
