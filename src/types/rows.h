// These make and combine batches whose columns are known by position only.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <vector>

#include "base/status.h"
#include "types/batch.h"

namespace inlet {

/// Row numbers name rows of a batch or a store. TakeRows gives a row of NULLs for kNoRow.
using RowNumbers = std::vector<int64_t>;
inline constexpr int64_t kNoRow = -1;

BatchPtr MakeBatch(int64_t rows, arrow::ArrayVector columns);
/// Returns the columns of `batch`, then `more`.
BatchPtr AppendColumns(const arrow::RecordBatch& batch, const arrow::ArrayVector& more);
arrow::ArrayVector ColumnsAt(const arrow::RecordBatch& batch, const std::vector<int>& positions);

/// Returns the rows of one batch after the other. There must be at least one batch.
Result<BatchPtr> ConcatenateRows(const std::vector<BatchPtr>& batches);

}  // namespace inlet
