#include "runtime/job_plan.h"

#include <arrow/record_batch.h>

#include <algorithm>

namespace inlet {

Result<BatchPtr> RunChain(const OperatorChain& chain, BatchPtr batch) {
  for (const auto& step : chain) {
    if (batch->num_rows() == 0) break;
    ARROW_ASSIGN_OR_RAISE(batch, step->Process(batch));
  }
  return batch;
}

bool JobPlan::bounded() const {
  return std::ranges::all_of(sources, [](const auto& s) { return s.source->traits().bounded; });
}

}  // namespace inlet
