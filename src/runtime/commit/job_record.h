#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/job_spec.h"

namespace inlet {

/// What a job leaves in each of its sinks, so that a later run, or another job, can find it.
struct JobRecord {
  std::string id;
  std::string name;
  /// The identities of its sources.
  std::vector<std::string> sources;
  /// Directories.
  std::string lease;
  std::string checkpoints;

  bool operator==(const JobRecord&) const = default;
};

/// The record in a job's directory.
Result<std::optional<JobRecord>> ReadJobRecord(Storage& storage, const std::string& directory);
/// The records of all jobs that have written to a location.
Result<std::vector<JobRecord>> ListJobRecords(Storage& storage, const std::string& location);
/// Durably puts the job's record in each of its directories that lacks it.
Status WriteJobRecords(const JobSpec& spec, const std::string& checkpoint_directory);

/// An error if a live job writes to the location, which is about to be dropped.
Status CheckNoLiveJob(Storage& storage, const std::string& location);

}  // namespace inlet
