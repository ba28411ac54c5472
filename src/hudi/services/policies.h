// These say when the table services run. The defaults are those of Hudi's Flink connector.
#pragma once

#include <cstdint>

namespace inlet::hudi {

struct CompactionPolicy {
  /// These are `num_commits`, `num_commits_after_last_request`, `time_elapsed`, `num_and_time`,
  /// `num_or_time`.
  enum class Trigger { kCommits, kCommitsAfterRequest, kTime, kCommitsAndTime, kCommitsOrTime };

  /// Whether to plan compactions at all.
  bool enabled = true;
  Trigger trigger = Trigger::kCommits;
  int64_t delta_commits = 5;
  int64_t delta_seconds = 3'600;
  /// One plan reads and writes about this much at most, taking the groups with most logs first.
  int64_t target_io_bytes = int64_t{512'000} << 20;
};

struct CleanPolicy {
  /// These are `KEEP_LATEST_COMMITS`, `KEEP_LATEST_FILE_VERSIONS`, `KEEP_LATEST_BY_HOURS`.
  enum class Keep { kCommits, kFileVersions, kHours };

  bool enabled = true;
  Keep keep = Keep::kCommits;
  int64_t commits = 30;
  int64_t file_versions = 5;
  int64_t hours = 24;
  /// Cleaned files that hold only changes are kept this long for streams; see kept_changes.h.
  int64_t change_millis = 0;
};

/// If the cleaner keeps `min_commits` or more, these become its number plus 10 and plus 20.
struct ArchivePolicy {
  int64_t min_commits = 40;
  int64_t max_commits = 50;
};

struct ServicePolicies {
  CompactionPolicy compaction;
  CleanPolicy clean;
  ArchivePolicy archive;
};

}  // namespace inlet::hudi
