// These join two streams. A result has the left columns and then the right ones or, for
// JoinKind::kMark, whether the left row has a match.
#pragma once

#include <array>
#include <optional>

#include "operators/join/join_spec.h"
#include "operators/keyed/keyed_spec.h"
#include "operators/window/window_clock.h"
#include "runtime/api/operator.h"

namespace inlet {

struct StreamJoinSpec {
  JoinKind kind = JoinKind::kInner;
  /// Rows match if their keys are equal and have no NULL, and the condition holds.
  std::array<KeyedInput, 2> inputs;
  /// The condition reads the left columns and then the right ones. It may be null.
  ExpressionPtr condition;
  /// A semi join gives only the rows whose mark is true, and an anti join those whose mark is
  /// false.
  std::optional<bool> kept_mark;
  ChangeOutput output;
  Span span;
};

/// Makes a join that keeps both inputs for good, and updates its result with each row.
OperatorFactory MakeRegularJoin(StreamJoinSpec spec);

/// Time bounds say by how many milliseconds a left row's time may be after a right row's.
struct TimeBounds {
  int64_t lower = 0;
  int64_t upper = 0;
};

/// Makes a join of inserts whose `times` are within the bounds. It forgets a row, and pads it if
/// need be, when no later row can match it.
OperatorFactory MakeIntervalJoin(StreamJoinSpec spec, TimeDomain domain, std::array<int, 2> times,
                                 TimeBounds bounds);

/// Makes a join that gives each window's rows when it ends. The window is part of the key, and each
/// input has its end in one of `window_ends`.
OperatorFactory MakeWindowJoin(StreamJoinSpec spec, WindowClock clock,
                               std::array<int, 2> window_ends);

/// Makes an inner or left join of each left row with the version of its key that held at its event
/// time. The right input's key is its primary key. The old rows of its updates are ignored.
OperatorFactory MakeTemporalJoin(StreamJoinSpec spec, std::array<int, 2> times);

}  // namespace inlet
