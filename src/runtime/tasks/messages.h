// All that passes between the coordinator and its tasks. These are plain values, and the two
// sides share nothing else that changes, so that a cluster can carry them between processes.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "inlet/job_status.h"
#include "runtime/api/abilities/row_tags.h"
#include "runtime/api/abilities/schema_evolution.h"
#include "runtime/api/abilities/workers.h"
#include "runtime/api/source.h"
#include "runtime/commit/checkpoint.h"

namespace inlet {

struct AssignSplits {
  size_t source = 0;
  std::vector<SavedSplit> splits;
};

/// Flush and report. Only one barrier is under way at a time.
struct TakeBarrier {
  /// Read nothing after it.
  bool last = false;
  /// For each sink, its Barrier::metadata.
  std::vector<Json> metadata;
  /// For each sink, unless this is empty, the sweeps that are due.
  std::vector<std::vector<Sweep>> sweeps = {};
};

/// End now, and leave what is not flushed.
struct Halt {};

/// From task to task, for a sink with a Router.
struct ExchangedRows {
  size_t sink = 0;
  BatchPtr batch;
  /// How many barriers the sender had passed.
  int64_t barriers = 0;
  RowTag tag = 0;
};

/// From task to task: the sender has sent all its rows from before the barrier.
struct ExchangeMark {};

/// From task to task, for a source with helpers.
struct ExchangedNote {
  size_t source = 0;
  SourceEvent note;
  /// Of the rows that the sender has given, since only the task with the split reports it.
  std::string split_id;
  std::optional<int64_t> watermark;
  /// As in ExchangedRows.
  int64_t barriers = 0;
};

/// From task to task: asks for a Receipt, which shows that the sender's earlier rows have arrived.
struct ReceiptRequest {
  int sender = 0;
};
struct Receipt {};

using TaskMessage = std::variant<AssignSplits, TakeBarrier, Halt, ExchangedRows, ExchangeMark,
                                 ExchangedNote, ReceiptRequest, Receipt>;

struct SplitReport {
  SplitProgress progress;
  /// The highest of its rows' watermarks, in milliseconds.
  std::optional<int64_t> watermark;
  /// As in SavedSplit, and how long ago that was at the time of the report.
  int64_t quiet_since = 0;
  Duration quiet_for{0};
  /// The rows of this attempt whose event time was too far ahead to move the watermark.
  int64_t rows_ahead = 0;
};

struct TaskCounters {
  /// For each source, and for each sink.
  std::vector<int64_t> rows_read;
  std::vector<int64_t> rows_written;
  int64_t skipped_records = 0;
  int64_t nulled_fields = 0;
};

struct TaskReport {
  int task = 0;
  /// For each source, this task's splits.
  std::vector<std::vector<SplitReport>> splits;
  /// Since the last report.
  TaskCounters counters;
  std::vector<BadRecord> bad_records;
  /// For each sink, StatusReport::open_partitions.
  std::vector<std::vector<std::string>> open_partitions;
  std::string last_error;
  /// A sink wants no more rows.
  bool satisfied = false;
  std::optional<SourceStop> stop;
  /// Set at a barrier: for each sink, what its writer flushed.
  std::optional<std::vector<Json>> flushed;
};

struct TaskFailure {
  Status error;
};

/// Makes the coordinator look up from its wait.
struct Wake {};

using CoordinatorMessage = std::variant<TaskReport, TaskFailure, Wake>;

}  // namespace inlet
