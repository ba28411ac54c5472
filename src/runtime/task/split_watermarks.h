#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>

#include "runtime/exchange/watermark_valve.h"
#include "runtime/task/messages.h"
#include "runtime/task/task_spec.h"

namespace inlet {

/// Split watermarks follow the event time of each split that one task reads of one source, and
/// combine those into the watermark that the source sends to operators.
class SplitWatermarks {
 public:
  /// The spec and the node must outlive this.
  SplitWatermarks(const TaskSpec& spec, const SourceNode& node);

  /// The source holds the watermark back until its first assignment, which may be empty.
  void OnAssigned(const std::vector<SavedSplit>& splits);
  /// Drops a finished split.
  void Forget(const std::string& split_id) { splits_.erase(split_id); }
  /// Notes that a split has given rows, or that a worker has, up to this watermark.
  void OnActivity(const std::string& split_id, std::optional<int64_t> watermark = std::nullopt);
  /// Raises a split's watermark to the latest of these times that is not too far ahead.
  void OnEventTimes(const std::string& split_id, const arrow::TimestampArray& times);

  /// Returns how many of these rows of a split go before the next watermark must be sent. `times`
  /// is what SourceNode::watermark has made of them.
  int64_t CountRowsBeforeWatermark(const std::string& split_id,
                                   const arrow::RecordBatch& times) const;

  void Control(const WatermarkControl& control);
  /// Calls `change` for each split that must now pause, or may go on.
  void UpdatePauses(const std::function<void(const std::string& split_id, bool is_paused)>& change);
  bool are_all_paused() const { return are_all_paused_; }

  std::optional<int64_t> watermark(const std::string& split_id) const;
  /// Returns the report on a split, and notes whether it has become idle or has finished.
  SplitReport Report(SplitProgress progress);
  /// Returns the source's watermark if it has changed since the last call.
  std::optional<Watermark> Advance() { return valve_.Advance(); }

 private:
  struct SplitTime {
    std::optional<int64_t> watermark;
    int64_t quiet_since = 0;
    int64_t rows_ahead = 0;
    /// A worker's splits are another task's, and have no input in the valve.
    std::optional<size_t> valve_input;
    bool is_paused = false;
  };

  void Publish(const SplitTime& time, bool is_idle);

  const SourceNode& node_;
  const EventTimeFrame frame_;
  const Duration idle_timeout_;
  const bool awaits_splits_;
  std::unordered_map<std::string, SplitTime> splits_;
  /// Input 0 stands for the splits that have yet to be assigned.
  WatermarkValve valve_{1};
  bool has_warned_ = false;
  /// Until the coordinator has heard from all splits, each gives one batch.
  int64_t limit_ = INT64_MIN;
  bool are_all_paused_ = false;
};

}  // namespace inlet
