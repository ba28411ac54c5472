// These aggregate the rows of each window, and give one row for each key when the window ends.
#pragma once

#include "operators/aggregate/group_aggregate.h"
#include "operators/stateless/transforms.h"
#include "operators/window/window_clock.h"

namespace inlet {

struct WindowAggregateSpec {
  StreamAggregates aggregates;
  WindowClock clock;
  /// This column holds a wall-clock time. By processing time, it is used only if the rows bring
  /// their windows.
  int time = 0;
};

/// Returns the tumbling windows that all windows of this shape are made of.
WindowShape SlicesOf(const WindowShape& shape);

/// `time` is the end of the row's slice. A result has the key, the calls, the start and the end.
OperatorFactory MakeSlicingAggregate(WindowAggregateSpec spec, WindowShape shape);
/// Each row brings its window in its key, and `time` is the end. A result has the key and the
/// calls.
OperatorFactory MakeAssignedWindowAggregate(WindowAggregateSpec spec);
/// `time` is the row's own. A result has the key, the calls, the start and the end.
OperatorFactory MakeSessionAggregate(WindowAggregateSpec spec, int64_t gap_millis);

}  // namespace inlet
