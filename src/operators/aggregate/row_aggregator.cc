#include "operators/aggregate/row_aggregator.h"

#include <arrow/record_batch.h>

#include "functions/aggregates/accumulator_set.h"
#include "state/state_store.h"
#include "types/key_values.h"

namespace inlet {

RowAggregator::RowAggregator(std::vector<AggregateCall> calls, ReducerInput input, MapTable& maps,
                             int64_t& sequence)
    : maps_(maps), sequence_(sequence), arguments_(calls.size()) {
  for (AggregateCall& call : calls) {
    std::unique_ptr<Reducer> reducer = MakeReducer(call, input);
    std::string names = reducer->map_names();
    const EncodedKeys* values = &columns_[call.argument];
    calls_.push_back({std::move(call), std::move(reducer), std::move(names), values});
  }
}

RowAggregator::RowAggregator(const StreamAggregates& aggregates, const OperatorState& state)
    : RowAggregator(aggregates.calls,
                    aggregates.row_count            ? ReducerInput::kPartials
                    : aggregates.input.is_changelog ? ReducerInput::kChanges
                                                    : ReducerInput::kInserts,
                    state.OpenMaps('v', aggregates.input.ttl), state.OpenCounter("values")) {}

Fields RowAggregator::ResultColumns(const std::vector<AggregateCall>& calls) {
  Fields columns;
  for (const AggregateCall& call : calls)
    columns.push_back({fmt::format("EXPR${}", columns.size()), call.type});
  return columns;
}

void RowAggregator::BeginBatch(const arrow::RecordBatch& batch) {
  for (auto& [column, values] : columns_)
    values = EncodeKeys({batch.column(column)}, batch.num_rows());
  for (Call& each : calls_) {
    if (each.call.filter) each.passes = PassesFilter(each.call, batch);
  }
}

RowAggregator::Arguments RowAggregator::ArgumentsOf(int64_t row) {
  for (size_t index = 0; index < calls_.size(); ++index) {
    const Call& each = calls_[index];
    const std::string_view value = (*each.values)[row];
    const bool counts =
        (each.call.keeps_nulls || !IsNullKey(value)) && (!each.call.filter || each.passes[row]);
    arguments_[index] = counts ? value : std::string_view();
  }
  return arguments_;
}

RowAggregator::Arguments RowAggregator::Unpack(std::string_view* bytes) {
  for (std::string_view& argument : arguments_) argument = TakeSized(bytes);
  return arguments_;
}

void RowAggregator::Pack(Arguments arguments, std::string* out) {
  for (const std::string_view argument : arguments) AppendSized(argument, out);
}

void RowAggregator::Load(std::string_view* bytes, Group& group) const {
  group.rows = TakeZigzag(bytes).value_or(0);
  group.cells.resize(calls_.size());
  for (Cell& cell : group.cells) {
    cell.count = TakeZigzag(bytes).value_or(0);
    const std::string_view value = TakeSized(bytes);
    if (!value.empty() || !cell.value.empty()) cell.value.assign(value);
  }
}

void RowAggregator::Save(const Group& group, std::string* out) {
  AppendZigzag(group.rows, out);
  for (const Cell& cell : group.cells) {
    AppendZigzag(cell.count, out);
    AppendSized(cell.value, out);
  }
}

void RowAggregator::Add(StateKey scope, Group& group, Arguments arguments) {
  ++group.rows;
  for (size_t index = 0; index < calls_.size(); ++index) {
    if (arguments[index].empty()) continue;
    calls_[index].reducer->Add(group.cells[index], MapsOf(scope, index), arguments[index]);
  }
}

void RowAggregator::Retract(StateKey scope, Group& group, Arguments arguments) {
  --group.rows;
  for (size_t index = 0; index < calls_.size(); ++index) {
    if (arguments[index].empty()) continue;
    calls_[index].reducer->Retract(group.cells[index], MapsOf(scope, index), arguments[index]);
  }
}

void RowAggregator::Merge(StateKey scope, Group& group, StateKey other_scope, const Group& other) {
  group.rows += other.rows;
  for (size_t index = 0; index < calls_.size(); ++index) {
    calls_[index].reducer->Merge(group.cells[index], MapsOf(scope, index), other.cells[index],
                                 MapsOf(other_scope, index));
  }
}

void RowAggregator::AppendResults(StateKey scope, const Group& group, std::string* out) {
  for (size_t index = 0; index < calls_.size(); ++index) {
    calls_[index].reducer->AppendResult(group.cells[index], MapsOf(scope, index), out);
  }
}

void RowAggregator::Clear(StateKey scope) {
  for (size_t index = 0; index < calls_.size(); ++index) {
    for (const char name : calls_[index].map_names) maps_.Clear(MapsOf(scope, index)[name]);
  }
}

}  // namespace inlet
