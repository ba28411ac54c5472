#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <vector>

#include "runtime/commit/committer.h"
#include "runtime/hosting.h"
#include "runtime/source_state.h"
#include "runtime/status/job_monitor.h"

namespace inlet {

/// One attempt at a job: hands splits to the tasks, calls barriers, and has each one committed.
class Coordinator {
 public:
  /// Recovers and finds the splits. Null if the job has finished already. `lease` is null for a
  /// query. It and the monitor must outlive the coordinator.
  static Result<std::unique_ptr<Coordinator>> Open(const JobSpec& spec, Lease* lease,
                                                   JobMonitor& monitor);

  /// Until the input ends or a stop is requested; either way it commits once more if it can.
  /// Gives kFinished, kStopped, or kRestarting if a source asks for a new attempt.
  Result<JobState> Run(const std::stop_token& stop);

 private:
  using Clock = std::chrono::steady_clock;

  Coordinator(const JobSpec& spec, Lease* lease, JobMonitor& monitor);
  Result<StartDecision> Decide();
  Status ArrangePlan(const StartDecision& decision);
  Status OpenSources(StartDecision decision);
  Status DiscoverSplits(size_t source, bool from_start);
  void AssignNewSplits(size_t source);
  Status Rediscover();

  /// Takes in one message, and gives it back if it is a task's report of a barrier.
  Result<std::optional<TaskReport>> Receive(Duration timeout);
  Status TakeCheckpoint(bool last);
  Result<JobState> End(const std::stop_token& stop);
  size_t task_count() const { return spec_.options.parallelism; }
  bool InputEnded() const;
  bool CanResumeHere() const;

  CommitContext ContextFor(size_t sink, const std::vector<SourceState>& sources) const;
  std::vector<CommittedPosition> MovedPositions(const std::vector<SourceState>& sources) const;
  void RefreshStatus();

  /// The job's, with what this attempt adds.
  JobSpec spec_;
  Lease* const lease_;
  JobMonitor& monitor_;
  Attempt attempt_;
  std::unique_ptr<Committer> committer_;

  /// These have one entry for each source.
  std::vector<SourceState> sources_;
  std::vector<std::unique_ptr<SplitEnumerator>> enumerators_;
  std::vector<size_t> assigned_splits_;
  std::vector<Clock::time_point> last_discovery_;

  Mailbox<CoordinatorMessage> inbox_;
  /// After the inbox, which the tasks use until they are destroyed.
  std::unique_ptr<TaskGroup> tasks_;
  size_t next_task_ = 0;
  std::vector<std::string> task_errors_;
  bool satisfied_ = false;
  std::optional<SourceStop> source_stop_;
};

}  // namespace inlet
