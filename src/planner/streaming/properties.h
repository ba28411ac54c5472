#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operators/window/window_clock.h"
#include "planner/column_id.h"

namespace inlet::planner {

struct Node;
struct Planning;

/// A changelog mode says which kinds of change a step gives, beside inserts.
struct ChangelogMode {
  bool has_updates = false;
  bool has_deletes = false;
  /// This says whether an update comes with its old row.
  bool has_old_rows = true;

  bool is_insert_only() const { return !has_updates && !has_deletes; }
  /// Returns Flink's text for it, such as `I,UB,UA,D`.
  std::string ToString() const;
};

/// These are the bounds of a window that a row carries, but for the end.
struct WindowColumns {
  ColumnId start = 0;
  WindowClock clock;
};

/// Stream properties are what is known of a step's rows as a stream, from the steps below it. They
/// may name columns that have been pruned.
struct StreamProperties {
  bool is_bounded = true;
  /// A continuous step updates its result with each row, in keyed state. A step over bounded input
  /// is not, as a rule: it waits for the end.
  bool is_continuous = false;
  /// This says whether the step or one below it is continuous.
  bool has_state = false;
  ChangelogMode mode;
  /// At most one row stands for each value of an upsert key, whose changes all come in their order.
  std::vector<ColumnSet> upsert_keys;
  /// The watermark holds for these columns. Those that are `window_times` hold after the window
  /// ends.
  ColumnSet event_times;
  ColumnSet window_times;
  ColumnSet processing_times;
  /// Each window is here under the column of its end.
  std::map<ColumnId, WindowColumns> windows;

  std::optional<TimeDomain> DomainOf(ColumnId id) const;
  /// Returns the end of a window whose bounds are both among the columns.
  std::optional<ColumnId> FindWindow(const ColumnIds& ids) const;
  bool HasUpsertKeyWithin(const ColumnSet& ids) const;
};

/// Returns the clock of windows over a time attribute.
WindowClock ClockOf(const Planning& planning, const StreamProperties& input, ColumnId attribute);

/// Returns the key by which a continuous step's own updates replace rows, if it has one.
std::optional<ColumnSet> OwnKey(const Node& node);

/// Works a node's properties out from its inputs'. It keeps `is_continuous`, and for a continuous
/// step whether it gives old rows.
void DeriveProperties(const Planning& planning, Node& node);

}  // namespace inlet::planner
