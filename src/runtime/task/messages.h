// These messages are all that passes between the coordinator and its tasks. They are plain values,
// and the two sides share nothing else that changes, so a cluster can carry them between processes.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "inlet/job_status.h"
#include "runtime/api/abilities/schema_evolution.h"
#include "runtime/api/clock.h"
#include "runtime/api/source.h"
#include "runtime/checkpoint/checkpoint.h"
#include "runtime/exchange/channel.h"
#include "state/state_files.h"

namespace inlet {

/// Every task gets one of these for each source when the attempt starts, even without a split.
struct AssignSplits {
  /// This counts the sources of the job graph.
  size_t source = 0;
  std::vector<SavedSplit> splits;
  /// No split will follow, so the source ends once these are read.
  bool is_last = false;
};

/// This makes a task send a barrier from each source, flush its writers once the barriers have
/// reached them, and report. Only one checkpoint is under way at a time.
struct TriggerCheckpoint {
  /// The task reads nothing after the last checkpoint of a run.
  bool is_last = false;
  /// Each sink has its Barrier::metadata here.
  std::vector<Json> metadata;
  /// Unless this is empty, each sink has its due sweeps here.
  std::vector<std::vector<Sweep>> sweeps = {};
  /// The sources send the final watermark before the barrier.
  bool drains = false;
};

/// A watermark control tells one source in each task what only the coordinator can know.
struct WatermarkControl {
  /// Its splits must wait while their watermarks are above this.
  int64_t limit = INT64_MAX;
  /// The splits that have yet to be found hold its watermark here.
  Watermark of_later_splits = {.is_idle = true};

  bool operator==(const WatermarkControl&) const = default;
};

struct ControlWatermarks {
  /// There is one for each source of the job graph.
  std::vector<WatermarkControl> sources;
};

/// This ends a task at once. It leaves what it has not flushed.
struct Halt {};

using TaskMessage =
    std::variant<AssignSplits, TriggerCheckpoint, Halt, ChannelMessage, ControlWatermarks>;

struct SplitReport {
  SplitProgress progress;
  /// The split's watermark is the highest of its rows', in milliseconds.
  std::optional<int64_t> watermark;
  /// These say when the split last gave a row, and how long before the report that was.
  int64_t quiet_since = 0;
  Duration quiet_for{0};
  /// This many rows of the attempt had an event time too far ahead to move the watermark.
  int64_t rows_ahead = 0;

  /// Returns whether the split has had nothing to read for an idle timeout, of which 0 means never.
  bool HasTimedOut(Duration timeout) const {
    return progress.backlog == 0 && timeout > Duration(0) && quiet_for >= timeout;
  }
};

/// A task's counters hold what it has done since its last report.
struct TaskCounters {
  /// These have an entry for each source of the job graph, and for each sink.
  std::vector<int64_t> rows_read;
  std::vector<int64_t> rows_written;
  /// These are the rows of a VALUES, which come from no source.
  int64_t literal_rows = 0;
  int64_t skipped_records = 0;
  int64_t nulled_fields = 0;
};

/// An operator's report is about one task's instance of it.
struct OperatorReport {
  /// These count what it has done since the last report.
  int64_t rows_in = 0;
  int64_t rows_out = 0;
  int64_t late_rows = 0;
  int64_t state_bytes = 0;
  /// These are the watermarks that it has got, has passed on, and waits for. The first two are the
  /// final watermark where the instance has ended, or never was.
  std::optional<int64_t> watermark;
  std::optional<int64_t> output_watermark;
  std::optional<int64_t> awaited_watermark;
  /// This is Operator::next_timer.
  std::optional<int64_t> next_timer;
  int64_t held_rows = 0;
};

struct TaskReport {
  int task = 0;
  /// The task has taken this many AssignSplits, and has sent all that follows from them.
  int assignments = 0;
  /// Each source of the job graph has this task's splits here.
  std::vector<std::vector<SplitReport>> splits;
  TaskCounters counters;
  std::vector<OperatorReport> operators;
  std::vector<BadRecord> bad_records;
  /// Each sink has its StatusReport::open_partitions here.
  std::vector<std::vector<std::string>> open_partitions;
  std::string last_error;
  /// These operators, in rising order, will give this task no more rows.
  std::vector<size_t> ended_operators;
  /// No more rows will reach any sink of this task.
  bool have_sinks_ended = true;
  std::optional<SourceStop> stop;
  /// In the acknowledgement of a checkpoint, each sink has what its writer flushed here.
  std::optional<std::vector<Json>> flushed;
  /// In an acknowledgement this is the task's state, by sink.
  std::map<size_t, StateSnapshot> states;
};

struct TaskFailure {
  Status error;
};

/// A wakeup makes the coordinator look up from its wait.
struct CoordinatorWakeup {};

using CoordinatorMessage = std::variant<TaskReport, TaskFailure, CoordinatorWakeup>;

inline constexpr Duration kReportInterval{250};

/// Returns when to report again after a report that began at `start`. A costly one, as with
/// thousands of splits, is made less often.
inline Clock::TimePoint NextReportTime(const Clock& clock, Clock::TimePoint start) {
  const Clock::TimePoint now = clock.Monotonic();
  return now + std::clamp<Clock::TimePoint::duration>(20 * (now - start), kReportInterval,
                                                      std::chrono::seconds(5));
}

}  // namespace inlet
