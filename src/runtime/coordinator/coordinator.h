#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "runtime/coordinator/attempt_start.h"
#include "runtime/status/job_monitor.h"

namespace inlet {

/// A coordinator runs one attempt at a job: it starts the tasks, triggers the checkpoints, and has
/// each one committed.
class Coordinator {
 public:
  /// Starts an attempt. Returns null if the job has finished already. `lease` is null for a SELECT.
  /// It and the monitor must outlive the coordinator.
  static Result<std::unique_ptr<Coordinator>> Open(const JobSpec& spec, Lease* lease,
                                                   JobMonitor& monitor);

  /// Runs until the input ends or a stop is requested, and then commits once more if it can.
  /// Returns kFinished, kStopped, or kRestarting if a source asks for a new attempt.
  Result<JobState> Run(const std::stop_token& stop);

 private:
  Coordinator(std::unique_ptr<StartedAttempt> attempt, Lease* lease, JobMonitor& monitor);

  Status RunUntilEnd(const std::stop_token& stop);
  Result<JobState> End(const std::stop_token& stop);
  /// Takes in one message, and returns it if it is a task's acknowledgement of a checkpoint.
  Result<std::optional<TaskReport>> Receive(Duration timeout);
  Status TakeCheckpoint(bool is_last);
  /// Sends a barrier through the graph and waits for every task. Moves `at_barrier` to its
  /// positions.
  Result<BarrierReports> RunBarrier(bool is_last, JobProgress& at_barrier);
  void RefreshStatus();
  /// Also returns when the next refresh is due.
  Clock::TimePoint RefreshStatusInTurn();

  const std::unique_ptr<StartedAttempt> attempt_;
  const JobSpec& job_;
  const Clock& clock_;
  JobProgress& progress_;
  CommitProtocol& commits_;
  Lease* const lease_;
  JobMonitor& monitor_;

  Mailbox<CoordinatorMessage> inbox_;
  /// The tasks use the inbox, so they are destroyed first.
  std::unique_ptr<TaskGroup> tasks_;
  std::vector<std::string> task_errors_;
  std::optional<SourceStop> source_stop_;
  /// The last checkpoint that was due had to be left out.
  bool is_checkpoint_held_ = false;
};

}  // namespace inlet
