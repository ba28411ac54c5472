#pragma once

#include "inlet/table_result.h"
#include "session/results/result_rows.h"

namespace inlet {

/// Reads the rows to their end. A bounded table's columns are as wide as its first thousand rows
/// need, and a stream's as its first batch needs; no value is cut.
Status PrintRows(ResultRows& rows, OutputFormat format, const TextOutput& output);

}  // namespace inlet
