#pragma once

#include <vector>

#include "functions/aggregates/aggregate_call.h"
#include "operators/keyed/keyed_spec.h"
#include "runtime/api/operator.h"

namespace inlet {

/// A trailing frame holds some of the rows up to the current one.
struct TrailingFrame {
  enum class Start { kUnbounded, kRows, kMillis };

  /// The frame starts at the key's first row, or else `reach` rows or milliseconds back.
  Start start = Start::kUnbounded;
  int64_t reach = 0;
  /// It ends this many rows back.
  int64_t lag = 0;

  auto operator<=>(const TrailingFrame&) const = default;
};

struct TrailingCall {
  AggregateCall aggregate;
  TrailingFrame frame;
};

struct StreamOverSpec {
  KeyedInput input;
  TimeDomain domain = TimeDomain::kEventTime;
  /// This is the column of the event time.
  int time = 0;
  /// This says whether the frames also hold the later rows with the same event time, as with RANGE.
  bool includes_peers = false;
  std::vector<TrailingCall> calls;
};

/// Makes an OVER on a stream of inserts, which gives each row followed by the calls. By event time,
/// a row waits for the watermark.
OperatorFactory MakeStreamOver(StreamOverSpec spec);

}  // namespace inlet
