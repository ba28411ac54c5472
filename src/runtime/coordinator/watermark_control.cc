#include "runtime/coordinator/watermark_control.h"

#include <algorithm>
#include <map>

#include "runtime/coordinator/sink_watermark.h"

namespace inlet {
namespace {

// A split with nothing to read makes no other wait, or a quiet one would stop the job.
std::map<std::string, int64_t> FindSlowestOfGroups(const JobGraph& graph,
                                                   const JobProgress& progress) {
  std::map<std::string, int64_t> slowest;
  for (size_t node = 0; node < graph.sources.size(); ++node) {
    const std::optional<WatermarkAlignment>& alignment = graph.sources[node].alignment;
    if (!alignment) continue;
    int64_t& lowest = slowest.try_emplace(alignment->group, INT64_MAX).first->second;
    for (const SplitReport& split : progress.OfNode(node).splits()) {
      if (split.progress.drained || split.progress.backlog == 0) continue;
      lowest = std::min(lowest, split.watermark.value_or(INT64_MIN));
    }
  }
  return slowest;
}

}  // namespace

std::vector<WatermarkControl> FindWatermarkControls(const JobGraph& graph,
                                                    const JobProgress& progress) {
  const std::map<std::string, int64_t> slowest = FindSlowestOfGroups(graph, progress);
  std::vector<WatermarkControl> controls(graph.sources.size());
  for (size_t node = 0; node < graph.sources.size(); ++node) {
    WatermarkControl& control = controls[node];
    const std::optional<WatermarkAlignment>& alignment = graph.sources[node].alignment;
    if (alignment && __builtin_add_overflow(slowest.at(alignment->group),
                                            alignment->max_drift.count(), &control.limit)) {
      control.limit = INT64_MAX;
    }
    const SourceState& source = progress.OfNode(node);
    if (!source.awaits_splits()) continue;
    const SinkWatermark reached = CombineWatermarks({&source}, {}).watermark;
    control.of_later_splits = {reached.millis.value_or(INT64_MIN), source.HasTimedOut()};
  }
  return controls;
}

}  // namespace inlet
