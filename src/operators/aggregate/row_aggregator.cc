#include "operators/aggregate/row_aggregator.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "functions/aggregates/accumulator_set.h"
#include "state/state_store.h"
#include "types/key_values.h"

namespace inlet {
namespace {

constexpr char kDistinctMap = 'd';

}  // namespace

RowAggregator::RowAggregator(std::vector<AggregateCall> calls, ReducerInput input, MapTable& maps,
                             int64_t& sequence, ListPlace lists)
    : maps_(maps),
      sequence_(sequence),
      retracts_(input == ReducerInput::kChanges),
      arguments_(calls.size()) {
  std::map<int, size_t> by_argument;
  for (AggregateCall& call : calls) {
    std::unique_ptr<Reducer> reducer = MakeReducer(call, input, lists);
    std::string names = reducer->map_names();
    if (call.distinct) {
      const auto [shared, is_first] = by_argument.try_emplace(call.argument, distinct_.size());
      (is_first ? distinct_.emplace_back() : distinct_[shared->second]).push_back(calls_.size());
      if (is_first) names += kDistinctMap;
    }
    const EncodedKeys* values = &columns_[call.argument];
    calls_.push_back({std::move(call), std::move(reducer), std::move(names), values});
  }
}

RowAggregator::RowAggregator(const StreamAggregates& aggregates, const OperatorState& state,
                             ListPlace lists)
    : RowAggregator(aggregates.calls,
                    aggregates.row_count            ? ReducerInput::kPartials
                    : aggregates.input.is_changelog ? ReducerInput::kChanges
                                                    : ReducerInput::kInserts,
                    state.OpenMaps('v', aggregates.input.ttl), state.OpenCounter("values"), lists) {
}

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

void RowAggregator::ChangeCopies(StateKey scope, Group& group, const DistinctCalls& calls,
                                 std::string_view value) {
  std::string_view stored = maps_.Get(MapsOf(scope, calls[0])[kDistinctMap], value).value_or("");
  copies_.clear();
  while (copies_.size() < calls.size()) copies_.push_back(TakeZigzag(&stored).value_or(0));
  bool has_changed = false;
  for (size_t each = 0; each < calls.size(); ++each) {
    const int64_t before = copies_[each];
    copies_[each] = std::clamp<int64_t>(before + changes_[each], 0, retracts_ ? INT64_MAX : 1);
    has_changed |= copies_[each] != before;
    if ((before == 0) == (copies_[each] == 0)) continue;
    const auto apply = before == 0 ? &Reducer::Add : &Reducer::Retract;
    std::invoke(apply, calls_[calls[each]].reducer, group.cells[calls[each]],
                MapsOf(scope, calls[each]), value);
  }
  if (!has_changed) return;
  const StateKey owner = MapsOf(scope, calls[0])[kDistinctMap];
  if (std::ranges::max(copies_) == 0) return maps_.Erase(owner, value);
  saved_copies_.clear();
  for (const int64_t copies : copies_) AppendZigzag(copies, &saved_copies_);
  maps_.Put(owner, value, saved_copies_);
}

void RowAggregator::ChangeDistinct(StateKey scope, Group& group, Arguments arguments, int64_t by) {
  for (const DistinctCalls& calls : distinct_) {
    std::string_view value;
    changes_.clear();
    for (const size_t call : calls) {
      changes_.push_back(arguments[call].empty() ? 0 : by);
      if (!arguments[call].empty()) value = arguments[call];
    }
    if (!value.empty()) ChangeCopies(scope, group, calls, value);
  }
}

void RowAggregator::Add(StateKey scope, Group& group, Arguments arguments) {
  ++group.rows;
  ChangeDistinct(scope, group, arguments, 1);
  for (size_t index = 0; index < calls_.size(); ++index) {
    if (arguments[index].empty() || calls_[index].call.distinct) continue;
    calls_[index].reducer->Add(group.cells[index], MapsOf(scope, index), arguments[index]);
  }
}

void RowAggregator::Retract(StateKey scope, Group& group, Arguments arguments) {
  --group.rows;
  ChangeDistinct(scope, group, arguments, -1);
  for (size_t index = 0; index < calls_.size(); ++index) {
    if (arguments[index].empty() || calls_[index].call.distinct) continue;
    calls_[index].reducer->Retract(group.cells[index], MapsOf(scope, index), arguments[index]);
  }
}

void RowAggregator::MergeDistinct(StateKey scope, Group& group, StateKey other_scope,
                                  const Group& other, const DistinctCalls& calls) {
  const auto is_list = [&](size_t call) { return calls_[call].call.reduction == Reduction::kList; };
  const auto merge = [&](std::string_view value, std::string_view copies, const auto& takes) {
    changes_.clear();
    for (const size_t call : calls) {
      const int64_t count = TakeZigzag(&copies).value_or(0);
      changes_.push_back(takes(call) ? count : 0);
    }
    ChangeCopies(scope, group, calls, value);
  };
  // The map is in the order of the values, and a list must keep that of their arrival.
  for (const size_t list : calls | std::views::filter(is_list)) {
    const Reducer& reducer = *calls_[list].reducer;
    for (const std::string& value :
         reducer.ListValues(other.cells[list], MapsOf(other_scope, list))) {
      merge(value, maps_.Get(MapsOf(other_scope, calls[0])[kDistinctMap], value).value_or(""),
            [list](size_t call) { return call == list; });
    }
  }
  if (std::ranges::all_of(calls, is_list)) return;
  for (auto at = maps_.Seek(MapsOf(other_scope, calls[0])[kDistinctMap]); at.valid(); at.Next()) {
    merge(at.key(), at.value(), std::not_fn(is_list));
  }
}

void RowAggregator::Merge(StateKey scope, Group& group, StateKey other_scope, const Group& other) {
  group.rows += other.rows;
  for (const DistinctCalls& calls : distinct_)
    MergeDistinct(scope, group, other_scope, other, calls);
  for (size_t index = 0; index < calls_.size(); ++index) {
    if (calls_[index].call.distinct) continue;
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
