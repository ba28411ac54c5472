#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/job_spec.h"

namespace inlet {

/// A job record is what a job leaves in each of its tables and in the home, so that a later run, or
/// another job, can find it. A record that was written with version 1 of the checkpoint ends at
/// `checkpoints`.
struct JobRecord {
  std::string id;
  std::string name;
  /// The identities of its sources.
  std::vector<std::string> sources;
  /// These are the directories of its lease and of its whole checkpoints.
  std::string lease;
  std::string checkpoints;

  /// The identities of its sinks.
  std::vector<std::string> sinks;
  /// The directory that this record was written to. It differs once the table is moved or copied.
  std::string directory;
  /// `inlet.job.id`.
  std::string label;
  std::optional<bool> bounded;

  bool operator==(const JobRecord&) const = default;
};

/// Returns the location of the table that a JobDirectory is in.
std::string LocationOfJobDirectory(const std::string& directory);

/// Returns the record in a job's directory, if it has one.
Result<std::optional<JobRecord>> ReadJobRecord(Storage& storage, const std::string& directory);
/// Returns the directories of all jobs that have written to a location.
Result<std::vector<std::string>> ListJobDirectories(Storage& storage, const std::string& location);
/// Returns the directories of all jobs that have run with a home.
Result<std::vector<std::string>> ListHomeJobDirectories(Storage& storage, const std::string& home);
/// Returns the records of all jobs that have written to a location.
Result<std::vector<JobRecord>> ListJobRecords(Storage& storage, const std::string& location);

/// Durably puts the record in its directory, unless that has it.
Status WriteJobRecord(Storage& storage, const JobRecord& record);
/// Writes the job's record into each of its directories.
Status WriteJobRecords(const JobSpec& spec, const std::string& checkpoint_directory);

}  // namespace inlet
