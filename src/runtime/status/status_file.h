// Files that tell people how a job is doing. They never decide anything about rows.
#pragma once

#include <string>
#include <vector>

#include "inlet/commit_record.h"
#include "inlet/job_status.h"
#include "runtime/process.h"
#include "storage/storage.h"

namespace inlet {

struct JobSpec;

/// Each job keeps its last status in the home, where `inlet status` reads it. `cluster_uri` is
/// where a job that was handed to a cluster keeps a newer one.
Status WriteStatusFile(Storage& storage, const std::string& home, const JobStatus& status,
                       const std::string& cluster_uri = {});
/// Reads a job's status. A job whose process died without a word is given as stopped.
Result<std::optional<JobStatus>> ReadStatusFile(Storage& storage, const std::string& home,
                                                const std::string& job_id);
Status DeleteStatusFile(Storage& storage, const std::string& home, const std::string& job_id);
/// Reads the status of every job in the home, sorted by name.
Result<std::vector<JobStatus>> ReadStatusFiles(Storage& storage, const std::string& home);

/// Marks a job that could not start as failed, with the reason. What its last run committed stays.
/// Does nothing if `outcome` is no failure, or if another instance of the job is running.
void RecordFailedStart(const JobSpec& spec, const Status& outcome);

/// A cluster's coordinator cannot reach the home, so it keeps this beside the job's lease.
struct ClusterStatus {
  ProcessId process;
  JobStatus job;
  /// These are the commits of the last few seconds.
  std::vector<CommitRecord> commits;

  bool has_started() const { return !job.flink_job_id.empty(); }
  bool has_ended() const;
  /// Returns whether `process` has died, or has been silent for long.
  bool is_abandoned() const;
};

Status WriteClusterStatus(Storage& storage, const std::string& uri, const JobStatus& job,
                          const std::vector<CommitRecord>& commits = {});
Result<std::optional<ClusterStatus>> ReadClusterStatus(Storage& storage, const std::string& uri);

}  // namespace inlet
