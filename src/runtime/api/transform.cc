#include "runtime/api/transform.h"

#include <arrow/record_batch.h>

namespace inlet {
namespace {

struct BadRowMark : arrow::StatusDetail {
  const char* type_id() const override { return "inlet.bad-row"; }
  std::string ToString() const override { return "bad row"; }
};

}  // namespace

Status MarkBadRow(const Status& status) {
  return status.ok() ? status : status.WithDetail(std::make_shared<BadRowMark>());
}

bool IsBadRow(const Status& status) {
  return dynamic_cast<const BadRowMark*>(status.detail().get()) != nullptr;
}

Result<BatchPtr> ApplyChain(const TransformChain& chain, BatchPtr batch) {
  for (const auto& step : chain) {
    if (batch->num_rows() == 0) break;
    const Status status = step->Apply(batch).Value(&batch);
    // A transform depends on nothing but its rows, so only a lack of memory is not their fault.
    if (!status.ok()) return status.IsOutOfMemory() ? status : MarkBadRow(status);
  }
  return batch;
}

}  // namespace inlet
