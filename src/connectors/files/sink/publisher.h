#pragma once

#include <string>

#include "connectors/files/sink/commit_state.h"
#include "connectors/files/sink/refused_partitions.h"
#include "connectors/files/sink/sink_config.h"
#include "connectors/files/sink/staging_area.h"

namespace inlet::files {

/// A Publisher carries out what a saved checkpoint decided. Every step can be repeated.
class Publisher {
 public:
  Publisher(const SinkConfig& config, const Attempt& attempt);

  Status Publish(CommitState state);
  Status Recover(const CommitState& state);

 private:
  Status PublishOrSetAside(CommitState& state);
  Status SetUnfitAside(CommitState& state);
  Status RunSteps(const CommitState& state) const;
  Status MoveFiles(const CommitState& state) const;
  Status ExplainMissing(const Status& failure, const std::string& from,
                        const std::string& to) const;
  Status DeleteReplaced(const CommitState& state) const;
  Status InvalidateStatistics(const CommitState& state) const;
  Status AddPartitions(const CommitState& state) const;
  Status WriteSuccessFiles(const CommitState& state) const;
  Status RegisterAgain(const CommitState& state, bool is_published);
  void LogCommits(const CommitState& state) const;

  const SinkConfig& config_;
  const FileTable& table_;
  bool accepts_missing_files_;
  StagingArea staging_;
  RefusedPartitions refused_;
  bool has_published_ = false;
  bool checked_registration_ = false;
};

std::string DirectoryOf(const FileTable& table, const Publication& publication);

/// Fails if a Hive table was dropped, or has another location than when the job started.
Status CheckTableInPlace(const FileTable& table);

}  // namespace inlet::files
