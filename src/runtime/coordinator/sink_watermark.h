#pragma once

#include <optional>
#include <vector>

#include "runtime/api/sink.h"
#include "runtime/coordinator/source_state.h"

namespace inlet {

/// Returns the `watermark` and `quiet_for` of a sink that these sources feed. The watermark is the
/// lowest among the splits that are not idle or, when all are, the highest. It never falls below
/// `previous`, unless that is too far ahead of the clock.
CommitContext CombineWatermarks(const std::vector<const SourceState*>& sources,
                                std::optional<int64_t> previous);

}  // namespace inlet
