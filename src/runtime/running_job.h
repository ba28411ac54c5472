#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <stop_token>

#include "runtime/checkpoint/lease.h"
#include "runtime/job_spec.h"
#include "runtime/status/job_monitor.h"

namespace inlet {

class Coordinator;

/// A running job has a thread of its own. When a server fails under it, it goes back to its
/// checkpoint, by the same path as after a crash. It is thread-safe. Destroying it stops it and
/// waits.
class RunningJob {
 public:
  /// Returns once the job has recovered and found its splits; a failure before that is not
  /// retried. `lease` may be null, and is then taken here.
  static Result<std::unique_ptr<RunningJob>> Start(JobSpec spec, std::unique_ptr<Lease> lease,
                                                   const std::stop_token& stop);

  /// The job commits once more, and ends.
  void RequestStop() { stop_.request_stop(); }
  /// Returns whether the job has ended within the timeout.
  bool WaitFor(Duration timeout) const;
  /// Waits for the end, and gives the job's error.
  Status Wait();
  bool was_awaited() const { return was_awaited_; }

  const std::string& id() const { return spec_.id; }
  JobStatus status() const { return monitor_.status(); }
  std::vector<CommitRecord> CommitsAfter(int64_t time) const { return monitor_.CommitsAfter(time); }
  /// REQUIRES: the job has ended.
  const JobSpec& spec() const { return spec_; }

  ~RunningJob();

 private:
  RunningJob(JobSpec spec, std::unique_ptr<Lease> lease);
  Status Run(std::unique_ptr<Coordinator> coordinator);
  Result<JobState> RunAttempt(std::unique_ptr<Coordinator> coordinator);
  Result<std::unique_ptr<Coordinator>> OpenNextAttempt();
  Result<JobState> Delegate();
  Status End(Result<JobState> outcome);

  JobSpec spec_;
  std::unique_ptr<Lease> lease_;
  JobMonitor monitor_;
  std::stop_source stop_;
  std::atomic<bool> was_awaited_ = false;
  std::shared_future<Status> result_;
};

/// Takes a job's lease and keeps it alive.
Result<std::unique_ptr<Lease>> AcquireLease(const JobSpec& spec, const std::stop_token& stop);

}  // namespace inlet
