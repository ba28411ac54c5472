#pragma once

#include <functional>

#include "runtime/api/transform.h"

namespace inlet {

struct RowSteps {
  /// This must change nothing if it fails, since it is then tried on fewer rows.
  std::function<Result<BatchPtr>(const BatchPtr& rows)> compute;
  /// This gets each result that has rows, with the index of the first row that it was made from.
  std::function<Status(const BatchPtr& result, int64_t first_row)> accept;
  /// This gets each row on which `compute` fails with an error from MarkBadRow.
  std::function<Status(int64_t row, const Status& error)> reject;
  /// If the rows are changes, these are their kinds.
  const RowKind* kinds = nullptr;
};

/// Takes all rows through the steps, in order. It finds a bad row by halving the batch, so good
/// rows need not carry their record's place along.
Status IsolateBadRows(const BatchPtr& rows, const RowSteps& steps);

}  // namespace inlet
