#pragma once

#include <vector>

#include "inlet/job_status.h"
#include "runtime/coordinator/attempt_start.h"

namespace inlet {

/// Returns the attempt's operators, with their edges and what each waits for.
std::vector<OperatorStatus> DescribeOperators(const StartedAttempt& attempt);

}  // namespace inlet
