#pragma once

#include <cstdint>
#include <vector>

#include "runtime/coordinator/job_progress.h"

namespace inlet {

/// Returns for each source of the graph the watermark above which its splits must wait: its maximum
/// drift past the slowest split of its group. A split with nothing to read holds no other back.
/// Returns nothing if no source is aligned.
std::vector<int64_t> FindWatermarkLimits(const JobGraph& graph, const JobProgress& progress);

}  // namespace inlet
