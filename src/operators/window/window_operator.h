#pragma once

#include <optional>
#include <string>

#include "operators/aggregate/row_aggregator.h"
#include "operators/keyed/keyed_operator.h"
#include "operators/window/window_aggregate.h"

namespace inlet {

/// A window operator is what the aggregates of windows share. Each key has a map of partial
/// aggregates by their ends, and a timer for the first window that will fire.
class WindowOperator : public KeyedOperator {
 protected:
  WindowOperator(const WindowAggregateSpec& spec, const OperatorContext& context,
                 bool gives_bounds);

  /// Gives the key's window with this end, and returns the end of its next one.
  virtual std::optional<int64_t> Fire(StateKey key, int64_t end) = 0;

  /// Makes sure that the key fires at this end, or earlier.
  void Schedule(StateKey key, int64_t end);
  bool HasFired(int64_t end);
  bool is_processing_time() const { return spec_.clock.domain == TimeDomain::kProcessingTime; }
  /// Returns the value of the time column, or what the wall clock says by processing time.
  int64_t WallClockOf(int64_t row);
  void DropLateRow(int64_t row);

  /// Returns the scope of one of the key's groups, in the buffer.
  static StateKey ScopeOf(StateKey key, int64_t number, std::string& buffer);
  void Accumulate(StateKey scope, Group& group, int64_t row);
  /// Gives the group's results, unless all its rows have been retracted.
  void EmitWindow(StateKey key, StateKey scope, const Group& group, int64_t start, int64_t end);
  /// Returns a cursor at the key's first partial aggregate with this end or a later one.
  MapTable::Cursor SeekPartials(StateKey key, int64_t end = INT64_MIN) {
    return partials_.Seek(key, OrderedBytes(end));
  }
  static int64_t EndOf(const MapTable::Cursor& at) { return LoadOrdered<int64_t>(at.key().data()); }

  int time_column() const { return spec_.time; }
  MapTable& partials() { return partials_; }
  RowAggregator& aggregator() { return aggregator_; }

 private:
  void BeginBatch() final;
  void OnTime(int64_t time, StateKey key, std::string_view bytes) final;
  int64_t FireTime(int64_t end);

  const WindowAggregateSpec spec_;
  const bool gives_bounds_;
  /// The entry with the empty key holds the end that the key's timer is set for. Other timers of
  /// the key are stale.
  MapTable& partials_;
  RowAggregator aggregator_;
  int64_t batch_wall_clock_ = 0;
  /// Rows in a run mostly share their window, so the last fire time is kept.
  std::optional<std::pair<int64_t, int64_t>> last_fire_time_;
  std::string results_;
};

}  // namespace inlet
