#pragma once

#include <arrow/type_fwd.h>

#include <string>

#include "types/type.h"

namespace inlet {

/// Appends a row as Flink's `Row.toString` gives it, `+I[1, a, null]`, with each value in the form
/// of its Java class. The batch has `columns`, then the row kind if it is of a change stream.
void AppendRowText(const arrow::RecordBatch& batch, int64_t row, const Fields& columns,
                   std::string* out);

}  // namespace inlet
