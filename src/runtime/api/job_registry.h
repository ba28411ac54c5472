#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/status.h"

namespace inlet {

/// An OtherJob is a job that has written to the same table as the one that asks.
struct OtherJob {
  std::string id;
  std::string name;
  /// This is the committer's state that the job saved for the table and did not publish. It is null
  /// if there is none, and an error if the job's checkpoint cannot be read.
  Result<Json> unpublished_state;
};

/// A lease holder describes, for a message, who runs a job. What is unknown is unset.
struct LeaseHolder {
  std::optional<std::string> job_name;
  std::optional<std::string> process;
};

/// The job registry reads other jobs' leases and checkpoints, for a sink whose table takes one
/// writer at a time. The runtime implements it. It is thread-safe.
class JobRegistry {
 public:
  virtual ~JobRegistry() = default;
  /// Returns the jobs that have written to the table at `location`, except the job `own_id`.
  virtual Result<std::vector<OtherJob>> ListOtherJobs(const std::string& location,
                                                      const std::string& own_id) const = 0;
  /// Returns a token of the process that runs the job in an Attempt::directory, or nothing if none
  /// does. The token outlasts the job's restarts in that process, and no later holder has it.
  virtual Result<std::optional<std::string>> FindLeaseToken(const std::string& directory) const = 0;
  /// Returns who runs the job in an Attempt::directory.
  virtual Result<LeaseHolder> DescribeLeaseHolder(const std::string& directory) const = 0;
};

}  // namespace inlet
