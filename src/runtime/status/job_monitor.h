#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "inlet/job_status.h"
#include "runtime/job_spec.h"

namespace inlet {

/// Holds a job's status and tells people about it: in the log, and in the status file.
/// `status` may be called from any thread, the rest from the job's.
class JobMonitor {
 public:
  explicit JobMonitor(const JobSpec& spec);

  JobStatus status() const;
  void Update(const std::function<void(JobStatus&)>& change);

  /// Writes the status file if it is due, or now.
  void Persist(bool now);
  /// Logs the progress since the last checkpoint, and why partitions wait.
  void OnCheckpoint();
  /// Records how the job ended, and logs what it leaves waiting.
  void OnEnd(JobState state, const std::string& problem);

 private:
  /// A reason is logged when it is new, and again less and less often when it changes.
  struct LoggedWait {
    std::string reason;
    int64_t next_time = 0;
    Duration pause{0};
  };

  void LogWaiting(const SinkStatus& sink, bool at_end);

  const JobSpec& spec_;
  mutable std::mutex mutex_;
  JobStatus status_;

  int64_t persisted_time_ = 0;
  bool persist_failed_ = false;
  int64_t logged_records_ = 0;
  /// By table, then by partition.
  std::map<std::string, std::map<std::string, LoggedWait>> logged_waits_;
};

}  // namespace inlet
