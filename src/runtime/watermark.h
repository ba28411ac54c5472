#pragma once

#include <optional>
#include <vector>

#include "runtime/api/sink.h"
#include "runtime/source_state.h"

namespace inlet {

/// The watermark of some sources together, and in words what holds it there: the lowest among
/// the splits that are not idle or, when all are, the highest. It never falls below `previous`,
/// unless that is beyond the WatermarkLimit. Fills `watermark` and `quiet_for`.
CommitContext CombineWatermarks(const std::vector<const SourceState*>& sources,
                                std::optional<int64_t> previous);

}  // namespace inlet
