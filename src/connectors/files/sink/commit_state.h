// What writers tell the committer, and what the committer keeps in a checkpoint. The latter is a
// stored format, described in docs/internals/checkpoint-format.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "connectors/files/file_table.h"

namespace inlet::files {

/// A StagedFile is a closed file in the staging directory.
struct StagedFile {
  /// Its final name.
  std::string name;
  int64_t rows = 0;
  int64_t bytes = 0;
  /// This says whether it is the result of a merge.
  bool merged = false;
};

/// A FlushedPartition holds the files that one writer made for one partition since the last
/// barrier.
struct FlushedPartition {
  PartitionValues values;
  std::vector<StagedFile> files;
};

/// A pending partition has rows, and its commit policies (the metastore, the success file) have not
/// run for them yet.
struct PendingPartition {
  PartitionValues values;
  int64_t rows = 0;
  /// When the oldest of those rows was checkpointed.
  int64_t first_seen = 0;
  /// These files stay staged until the partition commits, to be merged then.
  std::vector<StagedFile> staged;
};

/// A publication is what to do for one partition once the checkpoint is saved.
struct Publication {
  PartitionValues values;
  /// Empty for the usual directory.
  std::string location;
  std::vector<StagedFile> files;
  /// Names in the directory that INSERT OVERWRITE deletes.
  std::vector<std::string> replaces;
  /// This says whether the commit policies run, and how many rows they announce.
  bool commit = false;
  int64_t rows = 0;
  bool late = false;
};

struct CommitTotals {
  int64_t rows = 0;
  int64_t files = 0;
  int64_t partition_commits = 0;
  int64_t late_rows = 0;
};

struct CommitState {
  CommitTotals totals;
  /// This is the watermark of the last checkpoint with work. Rows for a partition that it had
  /// passed are late.
  std::optional<int64_t> watermark;
  std::vector<PendingPartition> waiting;
  std::vector<Publication> publish;
  /// Staged files that were merged into others.
  std::vector<std::string> discard;

  /// Null is the state of a job that has written nothing.
  static Result<CommitState> Parse(const Json& json);
  static bool HasWork(const Json& json);
  Json ToJson() const;
};

Json FlushedToJson(const std::vector<FlushedPartition>& partitions);
Result<std::vector<FlushedPartition>> ParseFlushed(const Json& json);

}  // namespace inlet::files
