#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "inlet/job_status.h"
#include "runtime/job_plan.h"
#include "runtime/tasks/messages.h"
#include "types/time_zone.h"

namespace inlet {

/// What the coordinator knows of one source: the last report on each of its splits.
class SourceState {
 public:
  SourceState(const SourcePlan& plan, Duration session_idle_timeout, bool catch_up);

  /// Replaces a split with the same id.
  void Add(const SavedSplit& split);
  void Update(const std::vector<SplitReport>& reports);

  const SourcePlan& plan() const { return *plan_; }
  const SourceTraits& traits() const { return traits_; }
  Duration idle_timeout() const { return idle_timeout_; }
  const std::vector<SplitReport>& splits() const { return splits_; }

  /// An idle split does not hold the watermark back. One with a backlog is never idle.
  bool IsIdle(const SplitReport& split) const;
  /// Whether this run has read all that it will.
  bool Ended() const;

  std::vector<SavedSplit> Save() const;
  std::vector<Split> Positions() const;
  SourceStatus Describe(const TimeZone& zone) const;

 private:
  const SourcePlan* plan_;
  SourceTraits traits_;
  Duration idle_timeout_;
  bool catch_up_;
  std::vector<SplitReport> splits_;
  std::unordered_map<std::string, size_t> index_by_id_;
};

/// A watermark for people: a wall clock as it is, an instant in `zone`.
std::string FormatWatermark(int64_t millis, bool is_instant, const TimeZone& zone);
/// How far it is behind the clock, in milliseconds. A wall clock is read in `zone`.
int64_t WatermarkDelay(int64_t millis, bool is_instant, const TimeZone& zone);

}  // namespace inlet
