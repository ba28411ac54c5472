#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/memory_budget.h"
#include "operators/spill/file_merger.h"

namespace inlet {

/// Sorted runs are files of sorted rows, which are first written and then merged. If there are too
/// many to merge at once, neighbours are merged into longer runs first.
class SortedRuns {
 public:
  SortedRuns(std::vector<SortColumn> order, const OperatorContext& context);

  /// Continues a run. Runs count from 0, and of equal rows those of the lower run come first.
  Status Append(size_t run, const BatchPtr& rows);

  /// Returns up to `most` rows, which may be none as for Operator::Pull, or null after the last.
  /// REQUIRES: there is a run.
  Result<BatchPtr> Next(int64_t most);

 private:
  Status StartMerge();

  std::vector<SortColumn> order_;
  OperatorContext context_;
  MemoryReservation memory_;
  SpillFiles runs_;
  std::unique_ptr<FileMerger> merger_;
  /// The merger writes this run, unless it is the last merge and `runs_` is empty.
  size_t target_ = 0;
};

}  // namespace inlet
