#pragma once

#include <string>
#include <vector>

#include "connectors/files/sink/commit_state.h"
#include "connectors/files/sink/sink_config.h"
#include "connectors/files/sink/staging_area.h"

namespace inlet::files {

/// RefusedPartitions gets a job past a partition that a saved checkpoint holds, and that cannot be
/// published.
class RefusedPartitions {
 public:
  /// `config` and `staging` must outlive it.
  RefusedPartitions(const SinkConfig& config, const StagingArea& staging, std::string job_id)
      : config_(config), table_(config.table), staging_(staging), job_id_(std::move(job_id)) {}

  /// Moves the partition's rows to the dead letters if the job's settings allow that. Otherwise
  /// fails with `refusal`, the rows and the step to take. Repeatable.
  Status SetAside(const Publication& publication, const Status& refusal,
                  RefusedRows::Cause cause) const;
  /// Returns whether an earlier attempt began to set the partition aside, so that this one must
  /// finish.
  Result<bool> HasBegun(const Publication& publication) const;

 private:
  struct StoredFile {
    /// The name that the file has, or would have had, in the table.
    std::string name;
    std::string uri;
  };

  Result<std::optional<std::vector<StoredFile>>> FindFiles(const Publication& publication) const;
  Status AddUnregisteredFiles(const Publication& publication, std::vector<StoredFile>& files) const;
  Result<std::unique_ptr<FileReader>> Open(const StoredFile& file) const;
  Result<std::string> RecordOf(const Publication& publication, BatchPtr rows, int64_t row) const;
  Result<std::string> DescribeRows(const Publication& publication,
                                   const std::vector<StoredFile>& files) const;
  Status MoveToDeadLetters(const Publication& publication, const StoredFile& file,
                           const Status& refusal) const;

  const SinkConfig& config_;
  const FileTable& table_;
  const StagingArea& staging_;
  std::string job_id_;
};

}  // namespace inlet::files
