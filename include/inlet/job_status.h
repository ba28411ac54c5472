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
  /// When the oldest of those rows was checkpointed, in milliseconds since the epoch.
  int64_t since = 0;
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
  /// Rows given to its writers since this run started, and since the last checkpoint.
  int64_t rows_received = 0;
  int64_t rows_in_flight = 0;
  /// Some of the partitions that have got rows since the last checkpoint.
  std::vector<std::string> writing;
  /// Hudi compactions that are requested and not done.
  int64_t pending_compactions = 0;
};

struct SplitStatus {
  std::string id;
  std::string position;
  /// What is left to read, in the source's `lag_unit`.
  std::optional<int64_t> lag;
  std::optional<std::string> watermark;
  bool idle = false;
  bool finished = false;
  /// Whether the job's watermark waits for this split.
  bool holds_watermark = false;
  /// From 0 to 1, while a snapshot is read.
  std::optional<double> snapshot_progress;
};

struct SourceStatus {
  std::string table;
  /// `record` or `byte`.
  std::string lag_unit;
  std::vector<SplitStatus> splits;
  /// What a split is: `Kafka partition`.
  std::string split_kind;
  /// Since this run started.
  int64_t rows_read = 0;
  /// The indices of the sinks that it feeds.
  std::vector<size_t> feeds;
  /// Files whose rows are not all read: they changed after they were read, or are in no partition.
  int64_t unread_files = 0;
  /// Those of `feeds` that its rows reach without an operator.
  std::vector<size_t> feeds_directly = {};
};

/// A step of a query between the sources and the sinks, such as a join or a window.
struct OperatorStatus {
  /// `GROUP BY`.
  std::string name;
  /// The indices of the sources and the operators that feed it, and of the sinks that it feeds.
  std::vector<size_t> from_sources;
  std::vector<size_t> from_operators;
  std::vector<size_t> feeds;
  /// Since this run started.
  int64_t rows_in = 0;
  int64_t rows_out = 0;
  /// Over the last few seconds, or 0 if the job does not run.
  double rows_in_per_second = 0;
  /// Rows that it dropped since this run started, because the watermark had passed their time.
  int64_t late_rows = 0;
  /// Whether checkpoints keep its state, and about how large that is, on all tasks together.
  bool keeps_state = false;
  int64_t state_bytes = 0;
  /// The watermark that it has got, and the lowest that a window or a row in it waits for.
  std::optional<std::string> watermark;
  std::optional<std::string> awaited_watermark;
  /// What waits for the watermark, and what holds that back. Empty if nothing waits.
  std::string waiting;
};

/// An example of a record that was skipped, or had a field made NULL.
struct BadRecord {
  int64_t time = 0;
  std::string table;
  /// Its place, the error, and the start of the record.
  std::string description;
  bool skipped = false;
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
  int64_t started_time = 0;
  int64_t checkpoint_interval_millis = 0;
  /// How long this run's last commit took, from its barrier until it was published.
  std::optional<double> last_commit_millis;
  /// How far the watermark is behind the clock. One without a zone is read in the session's.
  std::optional<int64_t> watermark_delay_millis;
  /// The latest few, oldest first.
  std::vector<BadRecord> bad_records;
  /// If the job runs on a cluster: the id by which Flink knows it.
  std::string flink_job_id = {};
  /// Each comes after those that feed it.
  std::vector<OperatorStatus> operators = {};
};

/// `running`, `restarting`, `stopped`, `finished` or `failed`.
std::string ToString(JobState state);

/// One line, with the fields named as here.
std::string ToJson(const JobStatus& status);

}  // namespace inlet
