#pragma once

#include <vector>

#include "runtime/coordinator/job_progress.h"

namespace inlet {

/// Returns what each source of the graph must know of the splits in other tasks and sources.
std::vector<WatermarkControl> FindWatermarkControls(const JobGraph& graph,
                                                    const JobProgress& progress);

}  // namespace inlet
