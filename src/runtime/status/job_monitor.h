#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/mutex.h"
#include "inlet/job_status.h"
#include "runtime/job_spec.h"
#include "runtime/status/commit_history.h"
#include "runtime/task/messages.h"

namespace inlet {

/// A job monitor holds a job's status and tells people about it: in the log, and in the status
/// file. `status` and `CommitsAfter` may be called from any thread, the rest from the job's.
class JobMonitor {
 public:
  explicit JobMonitor(const JobSpec& spec);

  JobStatus status() const;
  std::vector<CommitRecord> CommitsAfter(int64_t time) const { return history_.After(time); }
  void Update(const std::function<void(JobStatus&)>& change);

  /// Forgets the rows in flight of an earlier attempt.
  void OnAttempt(size_t reader_count);
  /// Counts what a task has done.
  void OnReport(const TaskReport& report);
  /// Replaces the nodes of the status with these, and this run's counts.
  void SetGraph(std::vector<SourceStatus> sources, std::vector<OperatorStatus> operators,
                std::vector<SinkStatus> sinks);
  /// Adds a commit to the history, and fills in the job's id and name.
  void OnCommit(CommitRecord commit);

  /// Has `inlet status` look there for a newer status than the one in the home.
  void PointToCluster(const std::string& status_uri) { cluster_uri_ = status_uri; }
  /// Writes the status file if it is due, or now.
  void Persist(bool now);
  /// Logs the progress since the last checkpoint.
  void OnCheckpoint();
  /// Logs why partitions and windows wait. A reason that changes soon after it was logged is kept
  /// for a later call, so call this regularly, even while nothing is committed.
  void LogWaits();
  /// Records how the job ended, and logs what it leaves waiting.
  void OnEnd(JobState state, const std::string& problem);

 private:
  /// A reason is logged when it is new, and again less and less often when it changes.
  struct LoggedWait {
    std::string reason;
    int64_t next_time = 0;
    Duration pause{0};
  };

  /// What one task has given one sink since its last barrier.
  struct InFlight {
    int64_t rows = 0;
    std::vector<std::string> partitions;
  };

  void LogWaitsOf(const SinkStatus& sink, bool at_end);
  void LogWaitsOf(const std::vector<OperatorStatus>& operators, bool at_end);

  const JobSpec& spec_;
  mutable Mutex mutex_;
  JobStatus status_ GUARDED_BY(mutex_);

  CommitHistory history_;
  /// For each source, and for each sink.
  std::vector<int64_t> rows_read_;
  std::vector<int64_t> rows_received_;
  /// Each operator has its counts here.
  std::vector<OperatorReport> operator_counts_;
  /// These are those counts at each of the last few seconds.
  std::map<int64_t, std::vector<OperatorReport>> earlier_counts_;
  /// By sink, then by task.
  std::map<size_t, std::map<int, InFlight>> in_flight_;

  std::string cluster_uri_;
  int64_t persisted_time_ = 0;
  bool history_failed_ = false;
  bool persist_failed_ = false;
  int64_t logged_records_ = 0;
  /// By table, then by partition.
  std::map<std::string, std::map<std::string, LoggedWait>> logged_waits_;
  std::map<size_t, LoggedWait> logged_operators_;
};

}  // namespace inlet
