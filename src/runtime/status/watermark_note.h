#pragma once

#include <string>
#include <vector>

#include "runtime/coordinator/source_state.h"

namespace inlet {

/// A watermark hold says why a sink's watermark is where it is. All are null if no split holds it.
struct WatermarkHold {
  /// This source declares no watermark, and has not ended.
  const SourceState* undeclared = nullptr;
  /// This is the split with the lowest watermark among those that are not idle, and its source.
  const SplitReport* split = nullptr;
  const SourceState* source = nullptr;
  /// This says that no other split is further on.
  bool is_highest = false;
  /// This source has finished all its splits, and holds the watermark for its next one.
  const SourceState* resting = nullptr;
};

/// Returns SinkWatermark::note: what holds the watermark of these sources back, and the fix.
std::string ExplainWatermark(const WatermarkHold& hold,
                             const std::vector<const SourceState*>& sources);

}  // namespace inlet
