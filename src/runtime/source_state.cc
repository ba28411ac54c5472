#include "runtime/source_state.h"

#include <algorithm>

#include "types/time_text.h"

namespace inlet {

int64_t WatermarkLimit::Highest(bool is_instant) const {
  constexpr Duration kBeyondAnyTimestamp = std::chrono::years(10'000);
  return WatermarkDelay(0, is_instant, zone) + std::min(max_ahead, kBeyondAnyTimestamp).count();
}

SourceState::SourceState(const SourcePlan& plan, Duration session_idle_timeout, bool catch_up,
                         WatermarkLimit limit)
    : plan_(&plan),
      traits_(plan.source->traits()),
      idle_timeout_(plan.idle_timeout.value_or(session_idle_timeout)),
      catch_up_(catch_up),
      limit_(std::move(limit)) {}

void SourceState::Add(const SavedSplit& saved) {
  const auto [entry, is_new] = index_by_id_.try_emplace(saved.split.id, splits_.size());
  if (is_new) splits_.emplace_back();
  // No task will report on a split that an earlier run finished.
  splits_[entry->second] = {{.split = saved.split, .drained = saved.split.finished},
                            WithinLimit(saved.watermark),
                            saved.quiet_since};
}

void SourceState::Update(const std::vector<SplitReport>& reports) {
  for (const SplitReport& report : reports) {
    splits_[index_by_id_.at(report.progress.split.id)] = report;
  }
}

std::optional<int64_t> SourceState::WithinLimit(std::optional<int64_t> watermark) const {
  return watermark > limit_.Highest(plan_->watermark_is_instant) ? std::nullopt : watermark;
}

bool SourceState::IsIdle(const SplitReport& split) const {
  if (split.progress.drained) return true;
  return split.progress.backlog == 0 && idle_timeout_ > Duration(0) &&
         split.quiet_for >= idle_timeout_;
}

bool SourceState::Ended() const {
  return (traits_.bounded || catch_up_) &&
         std::ranges::all_of(splits_, [](const auto& split) { return split.progress.drained; });
}

std::vector<SavedSplit> SourceState::Save() const {
  std::vector<SavedSplit> saved;
  for (const SplitReport& split : splits_) {
    saved.push_back({split.progress.split, split.watermark, split.quiet_since});
  }
  return saved;
}

std::vector<Split> SourceState::Positions() const {
  std::vector<Split> positions;
  for (const SplitReport& split : splits_) positions.push_back(split.progress.split);
  return positions;
}

SourceStatus SourceState::Describe(const TimeZone& zone) const {
  SourceStatus status{
      .table = plan_->table, .lag_unit = traits_.backlog_noun, .split_kind = traits_.split_noun};
  for (const Branch& branch : plan_->branches) {
    if (!std::ranges::count(status.feeds, branch.sink_index))
      status.feeds.push_back(branch.sink_index);
  }
  for (const SplitReport& split : splits_) {
    const SplitProgress& progress = split.progress;
    const bool finished = progress.split.finished;
    status.splits.push_back({.id = progress.split.id,
                             .position = progress.position_text,
                             .lag = finished ? 0 : progress.backlog,
                             .idle = !finished && IsIdle(split),
                             .finished = finished,
                             .snapshot_progress = progress.snapshot_progress});
    if (split.watermark) {
      status.splits.back().watermark =
          FormatWatermark(*split.watermark, plan_->watermark_is_instant, zone);
    }
  }
  return status;
}

std::string FormatWatermark(int64_t millis, bool is_instant, const TimeZone& zone) {
  if (!is_instant) return FormatTimestampMillis(millis);
  const int64_t local = millis + int64_t{1000} * zone.OffsetAtInstant(millis / 1000);
  return fmt::format("{} {}", FormatTimestampMillis(local), zone.id());
}

int64_t WatermarkDelay(int64_t millis, bool is_instant, const TimeZone& zone) {
  const int64_t now = NowMillis();
  return now + (is_instant ? 0 : int64_t{1000} * zone.OffsetAtInstant(now / 1000)) - millis;
}

}  // namespace inlet
