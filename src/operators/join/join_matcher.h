#pragma once

#include <cstdint>
#include <vector>

#include "operators/join/join_spec.h"
#include "types/row_store.h"
#include "types/rows.h"

namespace inlet {

/// Row pairs name a row of a left batch and a row of the right store at each index.
struct RowPairs {
  std::vector<int32_t> left;
  RowNumbers right;
};

/// A join matcher makes the rows of a join from pairs with equal keys. It keeps no state: finding
/// the pairs, and remembering which rows have matched, is left to the join that drives it.
class JoinMatcher {
 public:
  explicit JoinMatcher(JoinSpec spec) : spec_(std::move(spec)) {}

  const JoinSpec& spec() const { return spec_; }

  /// Returns the joined rows that meet the condition, and leaves only their pairs in `pairs`.
  Result<BatchPtr> Match(const BatchPtr& left, const RowStore& right, RowPairs* pairs) const;

  /// These return rows of one side that have no match, with NULLs for the other side.
  Result<BatchPtr> PadLeftRows(const arrow::RecordBatch& left) const;
  Result<BatchPtr> PadRightRows(const arrow::RecordBatch& right) const;

 private:
  Result<BatchPtr> Pair(const BatchPtr& left, const RowStore& right, const RowPairs& pairs) const;

  JoinSpec spec_;
};

}  // namespace inlet
