#include "operators/match/navigator.h"

#include <arrow/record_batch.h>

#include <numeric>

namespace inlet {

std::pair<int64_t, int64_t> Run::RowsOf(std::optional<size_t> variable) const {
  const auto rows_before = [&](size_t end) {
    return std::accumulate(counts.begin(), counts.begin() + std::min(end, counts.size()),
                           first_row);
  };
  return variable ? std::pair(rows_before(*variable), rows_before(*variable + 1))
                  : std::pair(first_row, rows_before(counts.size()));
}

Navigator::Navigator(const OperatorState& state)
    : rows_(state.OpenMaps('r')),
      values_(state.OpenMaps('v')),
      sequence_(state.OpenCounter("values")) {}

std::vector<std::string> Navigator::Pack(InputRows& rows, size_t columns) {
  std::vector<std::string> packed(rows.size());
  for (int column = 0; column < static_cast<int>(columns); ++column) {
    const EncodedKeys values = EncodeKeys({rows.batch().column(column)}, rows.size());
    for (int64_t row = 0; row < rows.size(); ++row) AppendSized(values[row], &packed[row]);
  }
  return packed;
}

void Navigator::ForgetBefore(StateKey key, int64_t number) {
  const std::string end = OrderedBytes(number);
  for (auto at = rows_.Seek(key); at.valid() && at.key() < end; at.Next())
    rows_.Erase(key, at.key());
}

std::string_view Navigator::ValueOf(StateKey key, int64_t row, int column) {
  std::string_view packed =
      row == current_.first ? current_.second : rows_.Get(key, OrderedBytes(row)).value_or("");
  for (int skipped = 0; skipped < column; ++skipped) TakeSized(&packed);
  return TakeSized(&packed);
}

void Navigator::Append(const Navigation& navigation, StateKey key, const Run& run, int64_t time,
                       std::string* out) {
  if (navigation.kind == Navigation::Kind::kTime) return AppendKeyValue(time * 1000, out);
  if (navigation.kind == Navigation::Kind::kAggregate)
    return AppendAggregate(navigation, key, run, out);
  const auto [first, end] = run.RowsOf(navigation.variable);
  std::string_view value;
  if (navigation.offset < end - first) {
    const bool from_first = navigation.kind == Navigation::Kind::kFirst;
    value = ValueOf(key, from_first ? first + navigation.offset : end - 1 - navigation.offset,
                    navigation.call.argument);
  }
  value.empty() ? out->append(EncodeNulls({{"", navigation.call.type}})) : out->append(value);
}

void Navigator::AppendAggregate(const Navigation& navigation, StateKey key, const Run& run,
                                std::string* out) {
  const AggregateCall& call = navigation.call;
  RowAggregator aggregator({call}, ReducerInput::kInserts, values_, sequence_, ListPlace::kCell);
  Group group;
  aggregator.Load("", group);
  const auto [first, end] = run.RowsOf(navigation.variable);
  for (int64_t row = first; row < end; ++row) {
    if (call.filter && ValueOf(key, row, *call.filter) != BooleanKey(true)) continue;
    const std::string value(ValueOf(key, row, call.argument));
    if (value.empty() || (IsNullKey(value) && !call.keeps_nulls)) continue;
    aggregator.Add(key, group, std::array<std::string_view, 1>{value});
  }
  aggregator.AppendResults(key, group, out);
  aggregator.Clear(key);
}

}  // namespace inlet
