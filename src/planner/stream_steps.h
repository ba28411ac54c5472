// These are the steps that only streams have. The binder makes the first three, and the passes in
// streaming/ make the others out of the plain steps.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "operators/join/stream_join.h"
#include "operators/lookup/lookup_join.h"
#include "operators/match/pattern.h"
#include "operators/over/stream_over.h"
#include "operators/stateless/transforms.h"
#include "planner/column_id.h"
#include "types/sort_column.h"

namespace inlet::planner {

/// A sessions step defines the start and the end of each row's session. `time` is the wall clock of
/// the time attribute.
struct Sessions {
  ColumnId time = 0;
  ColumnId attribute = 0;
  int64_t gap = 0;
  ColumnIds keys;
};
/// A match defines a column for each measure, and passes on only the keys.
struct Match {
  ColumnIds keys;
  /// The first key is a time attribute.
  std::vector<SortColumn> order;
  Pattern pattern;
};
/// This step defines the watermark that each row meets.
struct CurrentWatermark {
  ColumnId attribute = 0;
};

/// A window aggregate defines a column for each call, and passes on only the keys. With a shape or
/// a gap it assigns the windows itself, and then also defines their start and end. Otherwise the
/// keys hold the window, and `time` is its end.
struct WindowAggregate {
  ColumnIds keys;
  std::vector<AggregateCall> calls;
  WindowClock clock;
  /// This is unset if the clock assigns the windows.
  std::optional<ColumnId> time;
  std::optional<WindowShape> shape;
  std::optional<int64_t> gap;
};

/// A rank keeps some rows of each partition, and may define their rank.
struct Rank {
  enum class Kind { kTopN, kDeduplicate, kWindowTopN, kNumberCopies };

  Kind kind = Kind::kTopN;
  ColumnIds partition;
  std::vector<SortColumn> order;
  bool latest_first = false;
  int64_t first = 1;
  int64_t last = 1;
  /// These two are for kWindowTopN.
  ColumnId window_end = 0;
  WindowClock clock = {};
};

/// A trailing OVER defines a column for each call.
struct TrailingOver {
  ColumnIds partition;
  /// This is unset by processing time.
  std::optional<ColumnId> time;
  bool includes_peers = false;
  std::vector<TrailingCall> calls;
};

/// A timing says which rows of its inputs a join of streams must keep.
struct JoinTiming {
  enum class Kind { kRegular, kInterval, kWindow, kTemporal, kLookup };

  Kind kind = Kind::kRegular;
  /// Each input has its event time here, or for kWindow the end of its window.
  std::optional<std::array<ColumnId, 2>> times;
  TimeBounds bounds;
  WindowClock clock;
  /// These two are for kLookup. The identity is an upsert key of the left input, if it has one.
  LookupRetry retry = {};
  ColumnIds identity = {};
};

/// These two are MakeChangelogNormalize and MakeUpsertMaterialize.
struct Normalize {
  ColumnIds key;
};
struct Materialize {
  ColumnIds key;
};

}  // namespace inlet::planner
