// Picking and joining the rows of batches whose columns are known by position only.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <vector>

#include "base/status.h"
#include "types/batch.h"

namespace inlet {

/// Row numbers. kNoRow stands for a row of NULLs.
using RowNumbers = std::vector<int64_t>;
inline constexpr int64_t kNoRow = -1;

BatchPtr MakeBatch(int64_t rows, arrow::ArrayVector columns);
/// The columns of `batch`, then `more`.
BatchPtr AppendColumns(const arrow::RecordBatch& batch, const arrow::ArrayVector& more);
arrow::ArrayVector ColumnsAt(const arrow::RecordBatch& batch, const std::vector<int>& positions);

/// An int64 array, with a null for each kNoRow.
Result<ArrayPtr> ToArray(const RowNumbers& rows);
Result<ArrayPtr> TakeValues(const ArrayPtr& values, const RowNumbers& rows);
Result<BatchPtr> TakeRows(const arrow::RecordBatch& batch, const RowNumbers& rows);
/// The rows where the boolean `mask` is true.
Result<BatchPtr> FilterRows(const BatchPtr& batch, const ArrayPtr& mask);

/// There must be at least one batch.
Result<BatchPtr> ConcatenateRows(const std::vector<BatchPtr>& batches);

}  // namespace inlet
