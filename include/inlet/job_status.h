#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace inlet {

/// A table partition whose rows are in files but not yet in the table.
struct WaitingPartition {
  /// `dt=2026-03-05/hr=11`
  std::string partition;
  int64_t rows = 0;
  /// What it waits for, and the option that changes that.
  std::string reason;
};

struct SinkStatus {
  std::string table;
  /// Totals over the job's life.
  int64_t rows = 0;
  int64_t files = 0;
  int64_t partition_commits = 0;
  /// Rows that arrived after their partition's time had passed. They are kept.
  int64_t late_rows = 0;
  std::vector<WaitingPartition> waiting;
};

struct SplitStatus {
  std::string id;
  std::string position;
  /// What is left to read, in the source's `lag_unit`.
  std::optional<int64_t> lag;
  std::optional<std::string> watermark;
  bool idle = false;
  bool finished = false;
};

struct SourceStatus {
  std::string table;
  /// `record` or `byte`.
  std::string lag_unit;
  std::vector<SplitStatus> splits;
};

enum class JobState { kRunning, kRestarting, kStopped, kFinished, kFailed };

struct JobStatus {
  std::string id;
  std::string name;
  JobState state = JobState::kRunning;
  /// Why the job failed, or what it is waiting out.
  std::string problem;
  /// Counted since this run started.
  int64_t rows_read = 0;
  int64_t skipped_records = 0;
  int64_t nulled_fields = 0;
  int64_t restarts = 0;
  std::optional<std::string> watermark;
  /// What holds the watermark where it is.
  std::string watermark_note;
  int64_t checkpoint = 0;
  /// Milliseconds since the epoch.
  std::optional<int64_t> last_commit_time;
  int64_t updated_time = 0;
  std::vector<SourceStatus> sources;
  std::vector<SinkStatus> sinks;
};

/// `running`, `restarting`, `stopped`, `finished` or `failed`.
std::string ToString(JobState state);

/// One line, with the fields named as here.
std::string ToJson(const JobStatus& status);

}  // namespace inlet
