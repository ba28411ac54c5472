#pragma once

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>

#include <vector>

#include "base/status.h"
#include "types/batch.h"

namespace inlet::hudi {

/// The values at these positions, which must exist. `values` is an array or a batch.
inline Result<arrow::Datum> TakeAt(const arrow::Datum& values,
                                   const std::vector<int32_t>& positions) {
  const arrow::Int32Array indices(std::ssize(positions), arrow::Buffer::Wrap(positions));
  return arrow::compute::Take(values, indices, arrow::compute::TakeOptions::NoBoundsCheck());
}

/// Some of the rows, by rising position. Copies nothing if that is all of them.
inline Result<BatchPtr> KeepRows(const BatchPtr& rows, const std::vector<int32_t>& positions) {
  if (std::ssize(positions) == rows->num_rows()) return rows;
  if (positions.empty()) return rows->Slice(0, 0);
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum kept, TakeAt(rows, positions));
  return kept.record_batch();
}

}  // namespace inlet::hudi
