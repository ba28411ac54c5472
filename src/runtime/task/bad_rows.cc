#include "runtime/task/bad_rows.h"

#include <arrow/record_batch.h>

namespace inlet {
namespace {

// An update's old row that arrives without its new one deletes the key.
int64_t FindMiddle(int64_t first_row, int64_t count, const RowKind* kinds) {
  const int64_t half = count / 2;
  if (count == 2 || kinds == nullptr) return half;
  return kinds[first_row + half] == RowKind::kUpdateAfter ? half + 1 : half;
}

Status IsolateFrom(const BatchPtr& rows, int64_t first_row, const RowSteps& steps) {
  const Result<BatchPtr> result = steps.compute(rows);
  if (result.ok()) {
    return (*result)->num_rows() > 0 ? steps.accept(*result, first_row) : Status::OK();
  }
  if (!IsBadRow(result.status())) return result.status();
  if (rows->num_rows() == 1) return steps.reject(first_row, result.status());
  const int64_t half = FindMiddle(first_row, rows->num_rows(), steps.kinds);
  ARROW_RETURN_NOT_OK(IsolateFrom(rows->Slice(0, half), first_row, steps));
  return IsolateFrom(rows->Slice(half), first_row + half, steps);
}

}  // namespace

Status IsolateBadRows(const BatchPtr& rows, const RowSteps& steps) {
  return rows->num_rows() > 0 ? IsolateFrom(rows, 0, steps) : Status::OK();
}

}  // namespace inlet
