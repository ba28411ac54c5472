// These pick rows with Arrow's Take and Filter. A batch without columns keeps its count of rows.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>

#include "base/status.h"
#include "types/batch.h"

namespace inlet {

/// Returns the rows at these indices, in that order. The indices must be in range: they are not
/// checked.
Result<BatchPtr> TakeRows(const arrow::RecordBatch& batch, std::span<const int32_t> indices);
Result<BatchPtr> TakeRows(const arrow::RecordBatch& batch, std::span<const uint32_t> indices);
Result<ArrayPtr> TakeValues(const arrow::Array& values, std::span<const int32_t> indices);

/// Returns the rows at these indices, in that order. A negative index gives NULLs, as an outer join
/// needs, and one past the end is an error.
Result<BatchPtr> TakeRows(const arrow::RecordBatch& batch, std::span<const int64_t> indices);
Result<ArrayPtr> TakeValues(const arrow::Array& values, std::span<const int64_t> indices);

/// Returns the rows of a selection vector, whose indices rise. Copies nothing if it has them all.
Result<BatchPtr> SelectRows(const BatchPtr& batch, std::span<const int32_t> selection);

/// Returns the rows whose value in `mask` is true, or not 0. Copies nothing if that is all of them.
Result<BatchPtr> FilterRows(const arrow::RecordBatch& batch, const arrow::BooleanArray& mask);
Result<BatchPtr> FilterRows(const arrow::RecordBatch& batch, std::span<const uint8_t> mask);

}  // namespace inlet
