#include "operators/join/join_table.h"

#include <arrow/api.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace inlet {

Status JoinTable::Add(const BatchPtr& rows, const std::vector<int>& key_columns) {
  const int64_t earlier_rows = rows_.size();
  ARROW_ASSIGN_OR_RAISE(const std::vector<Slot> slots,
                        keys_.Add(ColumnsAt(*rows, key_columns), rows->num_rows()));
  ARROW_RETURN_NOT_OK(rows_.Add(rows));
  // Distinct keys are not enough, since one whose hash collides gets its slot out of turn.
  if (is_unique() && slots == SlotRange(earlier_rows, rows->num_rows())) return Status::OK();
  if (is_unique()) {
    next_.resize(earlier_rows);
    std::iota(next_.begin(), next_.end(), 0);
  }
  next_.insert(next_.end(), slots.begin(), slots.end());
  return Status::OK();
}

Status JoinTable::Finish() {
  if (!is_unique()) first_.assign(keys_.size(), kNoRow);
  for (int64_t row = std::ssize(next_) - 1; row >= 0; --row) {
    next_[row] = std::exchange(first_[next_[row]], row);
  }
  return rows_.Finish();
}

RowPairs JoinTable::FindFirst(const arrow::ArrayVector& keys, int64_t count) const {
  std::vector<Slot> slots = keys_.Find(keys, count);
  for (const ArrayPtr& key : keys) {
    if (key->null_count() == 0) continue;
    for (int64_t row = 0; row < count; ++row) {
      if (key->IsNull(row)) slots[row] = kNoSlot;
    }
  }
  RowPairs pairs{std::vector<int32_t>(count), RowNumbers(count)};
  size_t found = 0;
  for (int32_t row = 0; row < count; ++row) {
    pairs.left[found] = row;
    pairs.right[found] = slots[row];
    found += slots[row] != kNoSlot ? 1 : 0;
  }
  pairs.left.resize(found);
  pairs.right.resize(found);
  if (is_unique()) return pairs;
  for (int64_t& slot : pairs.right) slot = first_[slot];
  return pairs;
}

void JoinTable::PrefetchChains(std::span<const int64_t> rows) const {
  constexpr int kPrefetchedLinks = 8;
  std::array<int64_t, kPrefetchedChains> links;
  size_t count = std::min(rows.size(), links.size());
  std::copy_n(rows.begin(), count, links.begin());
  for (int step = 0; step < kPrefetchedLinks; ++step) {
    for (size_t at = 0; at < count; ++at) __builtin_prefetch(&next_[links[at]]);
    size_t kept = 0;
    for (size_t at = 0; at < count; ++at) {
      links[kept] = next_[links[at]];
      kept += links[kept] != kNoRow ? 1 : 0;
    }
    count = kept;
  }
}

int64_t JoinTable::memory_bytes() const {
  return rows_.memory_bytes() + keys_.memory_bytes() +
         static_cast<int64_t>((first_.capacity() + next_.capacity()) * sizeof(int64_t));
}

}  // namespace inlet
