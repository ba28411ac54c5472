#pragma once

#include <string>
#include <vector>

#include "inlet/job_status.h"

namespace inlet::web {

/// Returns the jobs' metrics in Prometheus's text format. docs/monitoring.md lists them.
std::string FormatMetrics(const std::vector<JobStatus>& jobs);

}  // namespace inlet::web
