#include "operators/window/window_operator.h"

#include <arrow/api.h>

namespace inlet {
namespace {

Fields WindowResultColumns(const StreamAggregates& aggregates, bool gives_bounds) {
  const Fields bounds = {{"window_start", Type::Timestamp(3)}, {"window_end", Type::Timestamp(3)}};
  return aggregates.input.KeyColumns() + RowAggregator::ResultColumns(aggregates.calls) +
         (gives_bounds ? bounds : Fields());
}

}  // namespace

WindowOperator::WindowOperator(const WindowAggregateSpec& spec, const OperatorContext& context,
                               bool gives_bounds)
    : KeyedOperator(context, {spec.aggregates.input},
                    WindowResultColumns(spec.aggregates, gives_bounds), {}, spec.clock.domain),
      spec_(spec),
      gives_bounds_(gives_bounds),
      partials_(state().OpenMaps('w')),
      aggregator_(spec.aggregates, state(), ListPlace::kMap) {}

void WindowOperator::BeginBatch() {
  aggregator_.BeginBatch(rows().batch());
  if (is_processing_time()) batch_wall_clock_ = spec_.clock.ToWallClock(ProcessingTime());
}

int64_t WindowOperator::WallClockOf(int64_t row) {
  return is_processing_time() ? batch_wall_clock_ : rows().millis(spec_.time, row);
}

int64_t WindowOperator::FireTime(int64_t end) {
  if (!last_fire_time_ || last_fire_time_->first != end) {
    last_fire_time_ = {end, spec_.clock.FireTime(end)};
  }
  return last_fire_time_->second;
}

bool WindowOperator::HasFired(int64_t end) {
  return !is_processing_time() && FireTime(end) <= time();
}

void WindowOperator::DropLateRow(int64_t row) {
  const std::optional<int> count = spec_.aggregates.row_count;
  DropLate(row, count ? rows().batch().column_data(*count)->GetValues<int64_t>(1)[row] : 1);
}

void WindowOperator::Schedule(StateKey key, int64_t end) {
  const std::string bytes = OrderedBytes(end);
  const std::optional<std::string_view> scheduled = partials_.Get(key, {});
  if (scheduled && *scheduled <= bytes) return;
  partials_.Put(key, {}, bytes);
  SetTimer(FireTime(end), key, bytes);
}

void WindowOperator::OnTime(int64_t /*time*/, StateKey key, std::string_view bytes) {
  if (partials_.Get(key, {}) != bytes) return;
  const std::optional<int64_t> next = Fire(key, LoadOrdered<int64_t>(bytes.data()));
  if (!next) return partials_.Clear(key);
  const std::string end = OrderedBytes(*next);
  partials_.Put(key, {}, end);
  SetTimer(FireTime(*next), key, end);
}

StateKey WindowOperator::ScopeOf(StateKey key, int64_t number, std::string& buffer) {
  AppendOrdered(number, &buffer.assign(key.bytes));
  return {buffer, key.group};
}

void WindowOperator::Accumulate(StateKey scope, Group& group, int64_t row) {
  if (Adds(rows().kind(row))) {
    aggregator_.Add(scope, group, aggregator_.ArgumentsOf(row));
  } else {
    aggregator_.Retract(scope, group, aggregator_.ArgumentsOf(row));
  }
}

void WindowOperator::EmitWindow(StateKey key, StateKey scope, const Group& group, int64_t start,
                                int64_t end) {
  if (group.rows <= 0) return;
  results_.clear();
  aggregator_.AppendResults(scope, group, &results_);
  if (gives_bounds_) {
    AppendKeyValue(start * 1000, &results_);
    AppendKeyValue(end * 1000, &results_);
  }
  Emit(RowKind::kInsert, key.bytes, results_);
}

}  // namespace inlet
