#include "runtime/coordinator/watermark_alignment.h"

#include <map>

namespace inlet {

std::vector<int64_t> FindWatermarkLimits(const JobGraph& graph, const JobProgress& progress) {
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
  std::vector<int64_t> limits;
  if (slowest.empty()) return limits;
  for (const SourceNode& node : graph.sources) {
    int64_t& limit = limits.emplace_back(INT64_MAX);
    if (node.alignment && __builtin_add_overflow(slowest[node.alignment->group],
                                                 node.alignment->max_drift.count(), &limit)) {
      limit = INT64_MAX;
    }
  }
  return limits;
}

}  // namespace inlet
