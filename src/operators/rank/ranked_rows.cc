#include "operators/rank/ranked_rows.h"

namespace inlet {

RankedRows::RankedRows(const RankSpec& spec, const OperatorState& state)
    : spec_(spec),
      rows_(state.OpenMaps('r', spec.input.ttl)),
      sequence_(state.OpenCounter("rows")) {}

std::string_view RankedRows::PlaceOf(int64_t row) {
  ++sequence_;
  AppendOrdered(spec_.latest_first ? -sequence_ : sequence_, &place_.assign(sort_keys_[row]));
  return place_;
}

std::optional<MapTable::Cursor> RankedRows::Find(InputRows& rows, int64_t row) {
  const std::string_view sort_key = sort_keys_[row];
  for (auto at = rows_.Seek(rows.key(row), sort_key); at.valid() && at.key().starts_with(sort_key);
       at.Next()) {
    if (rows.Retracts(row, at.value())) return at;
  }
  return std::nullopt;
}

void RankedRows::Put(InputRows& rows, int64_t row, std::string_view place) {
  rows_.Put(rows.key(row), place, rows.WithIdentity(row, stored_));
}

// Rows that expire leave no trace, so with a TTL they are counted each time.
int64_t RankedRows::Count(StateKey key) {
  if (!rows_.expires()) {
    std::string_view count = rows_.Get(key, {}).value_or("");
    if (!count.empty()) return static_cast<int64_t>(TakeVarint(&count).value_or(0));
  }
  int64_t count = 0;
  for (auto at = First(key); at.valid(); at.Next()) ++count;
  return count;
}

RankedRows::Admission RankedRows::Admit(InputRows& rows, int64_t row, std::string_view place) {
  const StateKey key = rows.key(row);
  const int64_t count = Count(key);
  Admission admission{.is_admitted = true, .is_first_row = count == 0};
  if (count < spec_.last) {
    Put(rows, row, place);
    std::string bytes;
    if (!rows_.expires()) AppendVarint(count + 1, &bytes);
    rows_.Put(key, {}, bytes);
    return admission;
  }
  const MapEntry last = rows_.Last(key).value_or(MapEntry());
  if (place > last.key) return {};
  admission.evicted = InputRows::WithoutIdentity(last.value);
  rows_.Erase(key, std::string(last.key));
  Put(rows, row, place);
  return admission;
}

}  // namespace inlet
