#include <arrow/api.h>

#include <algorithm>
#include <limits>

#include "operators/acero_plan.h"
#include "operators/cursor.h"
#include "operators/rows.h"

namespace inlet {
namespace {

constexpr int64_t kLeastRowsToDiscard = 64 * 1024;

class Sorter : public Collector {
 public:
  Sorter(std::vector<SortColumn> order, int64_t limit) : order_(std::move(order)), limit_(limit) {}

  Status Add(const BatchPtr& batch) override {
    batches_.push_back(batch);
    rows_ += batch->num_rows();
    if (rows_ - limit_ < std::max(limit_, kLeastRowsToDiscard)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const BatchPtr best, Finish());
    batches_ = {best};
    rows_ = best->num_rows();
    return Status::OK();
  }

  Result<BatchPtr> Finish() override {
    if (batches_.empty()) return nullptr;
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, ConcatenateRows(batches_));
    batches_.clear();
    ARROW_ASSIGN_OR_RAISE(rows, AceroPlan::Sort(rows, order_));
    return rows->Slice(0, std::min(limit_, rows->num_rows()));
  }

 private:
  std::vector<SortColumn> order_;
  int64_t limit_;
  std::vector<BatchPtr> batches_;
  int64_t rows_ = 0;
};

}  // namespace

BoundedQuery SortRows(BoundedQuery input, std::vector<SortColumn> order,
                      std::optional<int64_t> limit) {
  return Collect(std::move(input), [order = std::move(order), limit] {
    return std::make_unique<Sorter>(order, limit.value_or(std::numeric_limits<int64_t>::max()));
  });
}

}  // namespace inlet
