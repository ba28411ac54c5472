// These build streams of rows, and their batches.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "hudi/files/base_file.h"

namespace inlet::hudi {

/// Returns a stream of what `next` gives until it gives null. Batches without rows are skipped.
RowStream MakeRowStream(std::shared_ptr<arrow::Schema> schema,
                        std::function<Result<BatchPtr>()> next);

/// Returns the schema of these columns and the row kind.
std::shared_ptr<arrow::Schema> ChangeSchema(const Fields& columns);

/// Returns the first `columns` columns of the rows whose flag is not 0. Copies nothing if all are
/// kept.
Result<BatchPtr> KeepRows(const arrow::RecordBatch& rows, int columns,
                          const std::vector<uint8_t>& flags);

/// Adds the row kind as the last column.
Result<BatchPtr> WithRowKinds(const arrow::RecordBatch& rows, std::vector<RowKind> kinds);

}  // namespace inlet::hudi
