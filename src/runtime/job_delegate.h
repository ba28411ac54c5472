#pragma once

#include <stop_token>

#include "inlet/job_status.h"
#include "runtime/job_spec.h"

namespace inlet {

class JobMonitor;

/// A delegate has a job run elsewhere, from the checkpoint that the job's start has saved.
class JobDelegate {
 public:
  virtual ~JobDelegate() = default;
  /// Does what must be done while this process still holds the job's lease.
  virtual Status Prepare(const JobSpec& spec, JobMonitor& monitor) = 0;
  /// Keeps the monitor current until the job ends. Returns kRunning if it is left to run unwatched.
  virtual Result<JobState> Run(const JobSpec& spec, JobMonitor& monitor,
                               const std::stop_token& stop) = 0;
};

}  // namespace inlet
