// These functions put what the coordinator knows into the forms that people see.
#pragma once

#include <string>
#include <vector>

#include "runtime/coordinator/attempt_start.h"
#include "runtime/status/job_monitor.h"

namespace inlet {

/// Brings the monitor's status up to date. `last_error` is what the job is retrying, or "".
void ShowAttempt(const StartedAttempt& attempt, const std::string& last_error, JobMonitor& monitor);

/// Returns the splits whose positions differ from those of the last checkpoint.
std::vector<CommittedPosition> FindMovedPositions(const StartedAttempt& attempt,
                                                  const JobProgress& progress);

}  // namespace inlet
