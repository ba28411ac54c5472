#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inlet/job_status.h"
#include "inlet/table_result.h"

namespace inlet {

/// Returns what `inlet status` prints. CSV has a line for each job, split and waiting partition.
std::string FormatStatuses(const std::vector<JobStatus>& jobs, OutputFormat format);

/// Returns the sum of the splits' lags, or nothing if none is known.
std::optional<int64_t> TotalLag(const SourceStatus& source);
/// Returns `1,500 records`, `12 MB` or `unknown`.
std::string DescribeLag(const SourceStatus& source);
/// Returns `3 s ago` or `never`.
std::string DescribeAge(std::optional<int64_t> time);

}  // namespace inlet
