// A dead letter is a record that the job could not load, kept as a row of a table of its own.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "types/batch.h"
#include "types/type.h"

namespace inlet {

/// A RejectedRecord has this offset if its source cannot tell where it was.
inline constexpr int64_t kUnknownOffset = -1;

/// Returns where the record was, its error and an excerpt of it, on one line.
std::string DescribeRejected(const RejectedRecord& record);

/// Returns one row as JSON texts, to stand for a record whose bytes are gone: an object, or an
/// array if the columns have no names.
Result<std::string> RowAsRecord(const arrow::RecordBatch& batch, int64_t row);

/// Returns the columns of the dead-letter table.
Fields DeadLetterColumns();
Result<BatchPtr> ToDeadLetters(const std::vector<RejectedRecord>& records);

}  // namespace inlet
