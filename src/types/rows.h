// These make and combine batches whose columns are known by position, and read their row kinds.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>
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

/// Returns the last column of a change stream.
std::span<const RowKind> RowKindsOf(const arrow::RecordBatch& changes);

/// Returns the kind of each row, or null if the rows are not changes.
const RowKind* FindRowKinds(const arrow::RecordBatch& rows);

}  // namespace inlet
