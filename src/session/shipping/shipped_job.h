// A plan holds code, so it is not sent to a cluster. The statement is, with all that it means on
// this machine, and each worker plans it again.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "session/session_state.h"

namespace inlet {

/// Returns the delegate that hands the job to Flink. It changes nothing, and refuses a job that no
/// cluster could run.
Result<std::shared_ptr<JobDelegate>> ShipToCluster(const JobSpec& spec,
                                                   const sql::Statement& statement,
                                                   const std::vector<const sql::Insert*>& inserts,
                                                   const SessionState& state);

/// Plans the described job in a worker. From then on, the process sees the submitting machine's
/// site files, time zone and working directory.
Result<JobSpec> ReceiveJob(std::string_view description);

}  // namespace inlet
