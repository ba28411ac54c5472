// What reducing a group and reducing a frame have in common.
#pragma once

#include <vector>

#include "operators/bounded_query.h"
#include "operators/rows.h"

namespace inlet {

/// For each row, whether its filter and its NULL let the call see it.
std::vector<bool> CountedRows(const AggregateCall& call, const arrow::RecordBatch& batch);

/// Decimals are added up in 256 bits, so that an overflow is seen. Other values pass through.
Result<ArrayPtr> WidenAddends(const ArrayPtr& values);
Result<ArrayPtr> NarrowSums(const ArrayPtr& sums, const Type& type);

/// Lists of row numbers: list i is `rows[ends[i - 1] .. ends[i])`.
struct RowLists {
  RowNumbers rows;
  std::vector<int64_t> ends;
};

/// The result of a kList or a kMultiset: one value for each list.
Result<ArrayPtr> GatherCollections(const AggregateCall& call, const ArrayPtr& values,
                                   const RowLists& lists);

}  // namespace inlet
