#include <arrow/api.h>

#include <algorithm>
#include <ranges>

#include "operators/stateless/transforms.h"
#include "types/calendar.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet {
namespace {

constexpr int64_t kMicrosPerMilli = 1'000;

Status AppendMillis(int64_t millis, arrow::TimestampBuilder& builder) {
  int64_t micros = 0;
  if (__builtin_mul_overflow(millis, kMicrosPerMilli, &micros)) {
    return Error("a window's start or end is outside the range of TIMESTAMP");
  }
  return builder.Append(micros);
}

class AssignWindows : public Transform {
 public:
  AssignWindows(int time, WindowShape shape) : time_(time), shape_(shape) {}

  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    const auto times = std::static_pointer_cast<arrow::TimestampArray>(batch->column(time_));
    RowNumbers rows;
    arrow::TimestampBuilder starts(times->type(), arrow::default_memory_pool());
    arrow::TimestampBuilder ends(times->type(), arrow::default_memory_pool());
    for (int64_t row = 0; row < times->length(); ++row) {
      if (times->IsNull(row)) continue;
      const int64_t time = FloorDiv(times->Value(row), kMicrosPerMilli);
      const int64_t last_start = time - FloorMod(time - shape_.offset, shape_.slide);
      for (int64_t start = last_start; start + shape_.size > time; start -= shape_.slide) {
        const int64_t first_end = start + ((time - start) / shape_.step + 1) * shape_.step;
        for (int64_t end = first_end; end <= start + shape_.size; end += shape_.step) {
          rows.push_back(row);
          ARROW_RETURN_NOT_OK(AppendMillis(start, starts));
          ARROW_RETURN_NOT_OK(AppendMillis(end, ends));
        }
      }
    }
    BatchPtr repeated = batch;
    if (!std::ranges::equal(rows, std::views::iota(int64_t{0}, batch->num_rows()))) {
      ARROW_ASSIGN_OR_RAISE(repeated, TakeRows(*batch, rows));
    }
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr start_column, starts.Finish());
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr end_column, ends.Finish());
    return AppendColumns(*repeated, {start_column, end_column});
  }

 private:
  int time_;
  WindowShape shape_;
};

}  // namespace

TransformPtr MakeAssignWindows(int time, WindowShape shape) {
  return std::make_shared<AssignWindows>(time, shape);
}

}  // namespace inlet
