#pragma once

#include <functional>
#include <string>

#include "runtime/api/dead_letters.h"
#include "runtime/job_plan.h"

namespace inlet {

struct RowSteps {
  /// Must change nothing if it fails, since it is then tried on fewer rows.
  std::function<Result<BatchPtr>(const BatchPtr& rows)> compute;
  /// Gets each result that has rows, with the index of the first row that it was made from.
  std::function<Status(const BatchPtr& result, int64_t first_row)> accept;
  /// Gets each row on which `compute` fails with an error from MarkBadRow.
  std::function<Status(int64_t row, const Status& error)> reject;
  /// The kind of each row, if they are changes.
  const RowKind* kinds = nullptr;
};

/// Takes all rows through the steps, in order. Halving finds a bad row, so good rows need carry no
/// place along.
Status IsolateBadRows(const BatchPtr& rows, const RowSteps& steps);

}  // namespace inlet
