// These functions end a job's progress, so that its next run starts over.
#pragma once

#include <string>
#include <vector>

#include "runtime/checkpoint/job_record.h"

namespace inlet {

/// An affected table is one that a statement is about to drop or empty, with the jobs that write to
/// it.
class AffectedTable {
 public:
  /// Fails if a live job writes to the table. The storage must outlive the result.
  static Result<AffectedTable> Open(Storage& storage, std::string home, std::string location);

  /// Makes the table's jobs start it over, unless its rows are still there. Call it after the
  /// statement. A table that was `emptied` keeps its `_inlet` folder, and one that was dropped does
  /// not.
  Status Forget(bool emptied) const;

 private:
  AffectedTable(Storage& storage, std::string home, std::string location)
      : storage_(&storage), home_(std::move(home)), location_(std::move(location)) {}
  Status ForgetIn(const std::string& directory, const JobRecord& job) const;

  Storage* storage_;
  std::string home_;
  std::string location_;
  std::vector<JobRecord> jobs_;
};

/// Deletes the home's record that the job has written to the sink.
Status ForgetInHome(Storage& storage, const std::string& home, const std::string& job_id,
                    const std::string& sink);

/// Forgets a finished bounded job, so that the next run of its script inserts again. The job has
/// ended, and its lease is free.
Status RetireJob(const JobSpec& spec);

}  // namespace inlet
