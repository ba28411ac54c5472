#pragma once

#include <span>
#include <vector>

#include "operators/join/join_matcher.h"
#include "types/key_table.h"
#include "types/row_store.h"

namespace inlet {

/// A join table holds the right input of a hash join, with its rows chained by key.
class JoinTable {
 public:
  static constexpr size_t kPrefetchedChains = 64;

  Status Add(const BatchPtr& rows, const std::vector<int>& key_columns);
  /// Chains the rows. They are added before this, and found after it.
  Status Finish();

  /// Pairs each row of `keys` with the first row here that has its key, if any. NULL matches
  /// nothing.
  RowPairs FindFirst(const arrow::ArrayVector& keys, int64_t count) const;
  /// Returns true if each row's slot is its own number, so that no two rows have the same key.
  bool is_unique() const { return next_.empty(); }
  /// Returns the next row with the same key, or kNoRow. The table must not be unique.
  int64_t After(int64_t row) const { return next_[row]; }
  /// Brings the first links of the chains that begin with the first kPrefetchedChains of these rows
  /// into the cache. Walking them side by side is quicker than waiting for each link in turn.
  void PrefetchChains(std::span<const int64_t> rows) const;

  const RowStore& rows() const { return rows_; }
  int64_t memory_bytes() const;

 private:
  RowStore rows_;
  KeyTable keys_;
  /// The first row of each slot. A unique table has none, since its slots are its row numbers.
  RowNumbers first_;
  /// The slot of each row, which Finish replaces with the row after it.
  RowNumbers next_;
};

}  // namespace inlet
