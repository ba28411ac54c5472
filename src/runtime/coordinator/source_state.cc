#include "runtime/coordinator/source_state.h"

#include <algorithm>
#include <utility>

namespace inlet {

SourceState::SourceState(const SourceNode& node, SourceTraits traits, const TaskSpec& spec)
    : node_(&node),
      traits_(std::move(traits)),
      idle_timeout_(spec.IdleTimeout(node)),
      catch_up_(spec.catch_up),
      drops_late_rows_(spec.graph.AwaitsWatermarks()),
      awaits_splits_(spec.AwaitsSplits(node)),
      time_frame_(spec.MakeEventTimeFrame()),
      start_time_(spec.clock->WallMillis()) {}

void SourceState::Add(const SavedSplit& saved) {
  const auto [entry, is_new] = index_by_id_.try_emplace(saved.split.id, splits_.size());
  if (is_new) splits_.emplace_back();
  // No task will report on a split that an earlier run finished.
  splits_[entry->second] = {{.split = saved.split, .drained = saved.split.finished},
                            WithinLimit(saved.watermark),
                            saved.quiet_since};
}

void SourceState::Forget(const std::set<std::string>& ids) {
  std::erase_if(splits_,
                [&](const SplitReport& split) { return ids.contains(split.progress.split.id); });
  index_by_id_.clear();
  for (const SplitReport& split : splits_) {
    index_by_id_.emplace(split.progress.split.id, index_by_id_.size());
  }
}

void SourceState::Update(const std::vector<SplitReport>& reports) {
  for (const SplitReport& report : reports) {
    splits_[index_by_id_.at(report.progress.split.id)] = report;
  }
}

std::optional<int64_t> SourceState::WithinLimit(std::optional<int64_t> watermark) const {
  return watermark > time_frame_.Highest(node_->watermark_is_instant) ? std::nullopt : watermark;
}

bool SourceState::IsIdle(const SplitReport& split) const {
  const SplitProgress& progress = split.progress;
  return (drops_late_rows_ ? progress.split.finished : progress.drained) ||
         split.HasTimedOut(idle_timeout_);
}

bool SourceState::HasTimedOut() const {
  int64_t quiet_since = splits_.empty() ? start_time_ : INT64_MIN;
  for (const SplitReport& split : splits_) {
    if (!IsIdle(split)) return false;
    quiet_since = std::max(quiet_since, split.quiet_since);
  }
  return idle_timeout_ > Duration(0) &&
         Duration(time_frame_.clock->WallMillis() - quiet_since) >= idle_timeout_;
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

}  // namespace inlet
