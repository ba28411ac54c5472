#include "operators/sort/limit.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

namespace inlet {
namespace {

class Limit : public Operator {
 public:
  Limit(int64_t offset, int64_t limit) : to_skip_(offset), to_give_(limit) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    const int64_t skipped = std::min(to_skip_, rows->num_rows());
    const int64_t given = std::min(to_give_, rows->num_rows() - skipped);
    to_skip_ -= skipped;
    to_give_ -= given;
    if (given > 0) output_ = rows->Slice(skipped, given);
    return Status::OK();
  }

  Result<BatchPtr> Pull() override { return std::exchange(output_, nullptr); }
  bool needs_input() const override { return to_give_ > 0; }

 private:
  int64_t to_skip_;
  int64_t to_give_;
  BatchPtr output_;
};

}  // namespace

OperatorFactory MakeLimit(int64_t offset, std::optional<int64_t> limit) {
  return [offset, limit](const OperatorContext&) {
    return std::make_unique<Limit>(offset, limit.value_or(INT64_MAX));
  };
}

}  // namespace inlet
