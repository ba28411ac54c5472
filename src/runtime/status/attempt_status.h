// These functions put what the coordinator knows into the forms that people see.
#pragma once

#include <string>
#include <vector>

#include "runtime/coordinator/attempt_start.h"
#include "runtime/status/job_monitor.h"

namespace inlet {

/// Brings the monitor's status up to date. `problem` is what the job is waiting out, or "".
void ShowAttempt(const StartedAttempt& attempt, const std::string& problem, JobMonitor& monitor);

/// Returns why a stream takes no checkpoint while JobProgress::CanResumeHere is false.
std::string ExplainHeldCheckpoint();

/// Returns the splits whose positions differ from those of the last checkpoint.
std::vector<CommittedPosition> FindMovedPositions(const StartedAttempt& attempt,
                                                  const JobProgress& progress);

}  // namespace inlet
