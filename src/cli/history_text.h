#pragma once

#include <span>
#include <string>

#include "inlet/commit_record.h"
#include "inlet/table_result.h"

namespace inlet {

/// Returns what `inlet history` prints. CSV has a line for each position, table, partition, instant
/// and file.
std::string FormatHistory(std::span<const CommitRecord> commits, OutputFormat format);

}  // namespace inlet
