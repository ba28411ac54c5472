#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace inlet {

struct CommittedFile {
  /// Below the table's directory.
  std::string path;
  int64_t rows = 0;
  int64_t bytes = 0;
};

/// A table partition that a commit announced, in the metastore or with a success file.
struct CommittedPartition {
  std::string partition;
  int64_t rows = 0;
  /// The rows came after the partition's time had passed.
  bool late = false;
};

/// An entry that a commit added to a Hudi table's timeline.
struct TimelineEvent {
  std::string instant;
  /// `commit`, `deltacommit`, `replacecommit`, `compaction-requested`, `compaction` or `clean`.
  std::string action;
  int64_t files = 0;
};

/// What one commit made visible in one table. The lists are cut after 100 entries; the counts
/// are whole.
struct SinkCommit {
  std::string table;
  int64_t rows = 0;
  int64_t file_count = 0;
  int64_t bytes = 0;
  std::vector<CommittedFile> files;
  std::vector<CommittedPartition> partitions;
  std::vector<TimelineEvent> timeline;
};

struct CommittedPosition {
  std::string table;
  std::string split;
  /// Where reading goes on: `offset 1500`.
  std::string position;
};

/// One checkpoint, once it is published.
struct CommitRecord {
  std::string job_id;
  std::string job_name;
  int64_t checkpoint = 0;
  /// Milliseconds since the epoch.
  int64_t time = 0;
  /// How long the tasks took to flush, and how long saving and publishing took after that.
  double flush_millis = 0;
  double commit_millis = 0;
  std::optional<std::string> watermark;
  /// The splits that moved, up to 1,000.
  std::vector<CommittedPosition> positions;
  std::vector<SinkCommit> sinks;
};

/// One line, with the fields named as here.
std::string ToJson(const CommitRecord& commit);

}  // namespace inlet
