#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/task/messages.h"
#include "runtime/task/task_spec.h"

namespace inlet {

/// A source state is what the coordinator knows of one source: the last report on each split.
class SourceState {
 public:
  /// The node must outlive the state.
  SourceState(const SourceNode& node, SourceTraits traits, const TaskSpec& spec);

  /// Replaces a split with the same id. A saved watermark that is too far ahead is dropped.
  void Add(const SavedSplit& split);
  /// Removes the splits with these ids.
  void Forget(const std::set<std::string>& ids);
  void Update(const std::vector<SplitReport>& reports);

  const SourceNode& node() const { return *node_; }
  const SourceTraits& traits() const { return traits_; }
  Duration idle_timeout() const { return idle_timeout_; }
  const EventTimeFrame& time_frame() const { return time_frame_; }
  const std::vector<SplitReport>& splits() const { return splits_; }

  /// Returns the watermark, or nothing if it is too far ahead of the clock.
  std::optional<int64_t> WithinLimit(std::optional<int64_t> watermark) const;
  /// Returns whether the split lets the watermark pass. One with a backlog never does.
  bool IsIdle(const SplitReport& split) const;
  /// This is TaskSpec::AwaitsSplits.
  bool awaits_splits() const { return awaits_splits_; }
  /// Returns whether all its splits are idle, and it has been quiet for the idle time-out.
  bool HasTimedOut() const;
  /// Returns whether this run has read all that it will.
  bool Ended() const;

  std::vector<SavedSplit> Save() const;
  std::vector<Split> Positions() const;

 private:
  const SourceNode* node_;
  SourceTraits traits_;
  Duration idle_timeout_;
  bool catch_up_;
  bool drops_late_rows_;
  bool awaits_splits_;
  EventTimeFrame time_frame_;
  int64_t start_time_;
  std::vector<SplitReport> splits_;
  std::unordered_map<std::string, size_t> index_by_id_;
};

}  // namespace inlet
