#include "operators/spill/sorted_runs.h"

#include <arrow/api.h>

#include <algorithm>
#include <iterator>

#include "operators/spill/spilling_operator.h"

namespace inlet {
namespace {

constexpr size_t kMostMergedRuns = 64;

}  // namespace

SortedRuns::SortedRuns(std::vector<SortColumn> order, const OperatorContext& context)
    : order_(std::move(order)),
      context_(context),
      memory_(context.memory, MemoryReservation::Kind::kPinned) {}

Status SortedRuns::Append(size_t run, const BatchPtr& rows) {
  while (runs_.size() <= run) runs_.push_back(std::make_unique<SpillFile>(context_));
  return runs_[run]->Write(rows);
}

Result<BatchPtr> SortedRuns::Next(int64_t most) {
  if (!merger_) ARROW_RETURN_NOT_OK(StartMerge());
  if (runs_.empty()) return merger_->Next(most);
  ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, merger_->Next(context_.batch_rows));
  if (rows) {
    ARROW_RETURN_NOT_OK(runs_[target_]->Write(rows));
  } else {
    merger_.reset();
    ++target_;
  }
  return CallAgain();
}

Status SortedRuns::StartMerge() {
  SpillFiles merged;
  if (runs_.size() <= kMostMergedRuns) {
    merged.swap(runs_);
  } else {
    // No more runs are rewritten than it takes for the rest to fit into the last merge.
    const size_t count = std::min(kMostMergedRuns, runs_.size() - kMostMergedRuns + 1);
    if (target_ + count > runs_.size()) target_ = 0;
    const auto first = runs_.begin() + target_;
    std::move(first, first + count, std::back_inserter(merged));
    *first = std::make_unique<SpillFile>(context_);
    runs_.erase(first + 1, first + count);
  }
  ARROW_ASSIGN_OR_RAISE(merger_, FileMerger::Make(std::move(merged), order_));
  memory_.Resize(merger_->memory_bytes());
  return Status::OK();
}

}  // namespace inlet
