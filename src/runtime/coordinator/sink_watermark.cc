#include "runtime/coordinator/sink_watermark.h"

#include <algorithm>

#include "runtime/status/watermark_note.h"

namespace inlet {
namespace {

Duration QuietTime(const SourceState& source, const SplitReport& split) {
  const Clock& clock = *source.time_frame().clock;
  if (split.progress.drained) return Duration(clock.WallMillis() - split.quiet_since);
  return split.progress.backlog == 0 ? split.quiet_for : Duration(0);
}

/// Returns the watermark that a source holds while it waits for a new split, if it does.
std::optional<int64_t> FindRestingWatermark(const SourceState& source) {
  if (!source.awaits_splits() || source.HasTimedOut()) return std::nullopt;
  int64_t highest = INT64_MIN;
  for (const SplitReport& split : source.splits()) {
    if (!source.IsIdle(split)) return std::nullopt;
    highest = std::max(highest, split.watermark.value_or(INT64_MIN));
  }
  return highest;
}

}  // namespace

CommitContext CombineWatermarks(const std::vector<const SourceState*>& sources,
                                std::optional<int64_t> previous) {
  CommitContext context;
  SinkWatermark& watermark = context.watermark;
  WatermarkHold hold;
  std::optional<int64_t> highest;
  std::optional<Duration> quiet_for;
  for (const SourceState* source : sources) {
    if (source->node().watermark) {
      previous = source->WithinLimit(previous);
    } else if (!source->traits().bounded || !source->Ended()) {
      hold.undeclared = source;
    }
    watermark.is_instant |= source->node().watermark_is_instant;
    for (const SplitReport& split : source->splits()) {
      highest = std::max(highest, split.watermark);
      const Duration quiet = QuietTime(*source, split);
      quiet_for = std::min(quiet_for.value_or(quiet), quiet);
      if (source->IsIdle(split)) continue;
      if (hold.split == nullptr || split.watermark < hold.split->watermark) {
        hold.split = &split;
        hold.source = source;
      }
    }
  }
  context.quiet_for = quiet_for.value_or(Duration(0));
  std::optional<int64_t> lowest = hold.split != nullptr ? hold.split->watermark : highest;
  for (const SourceState* source : sources) {
    const std::optional<int64_t> resting = FindRestingWatermark(*source);
    if (!resting || !lowest || resting >= lowest) continue;
    lowest = resting;
    hold.resting = source;
  }

  if (hold.undeclared != nullptr) {
    watermark.millis = previous;
  } else if (hold.resting != nullptr) {
    watermark.millis = lowest != INT64_MIN ? std::max(previous, lowest) : previous;
  } else if (hold.split != nullptr) {
    hold.is_highest = hold.split->watermark == highest;
    watermark.millis = std::max(previous, hold.split->watermark);
    watermark.holder_table = hold.source->node().table;
    watermark.holder_split = hold.split->progress.split.id;
  } else {
    watermark.millis = std::max(previous, highest);
  }
  watermark.note = ExplainWatermark(hold, sources);
  return context;
}

}  // namespace inlet
