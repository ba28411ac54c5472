#pragma once

#include <map>
#include <optional>
#include <vector>

#include "operators/over/frames.h"
#include "operators/over/over.h"
#include "types/row_store.h"

namespace inlet {

/// Sorted partitions are some whole partitions of an OVER, one after the other and each in order.
/// Only the columns that the calls read are gathered whole. The store and the spec outlive them.
class SortedPartitions {
 public:
  /// Takes the numbers of the rows in the store, and how many of them each partition has.
  SortedPartitions(const RowStore& store, const OverSpec& spec, RowNumbers rows,
                   const std::vector<int64_t>& sizes);

  Status EvaluateCalls();
  /// Returns about `count` more rows, each followed by the calls, or null after the last.
  Result<BatchPtr> Next(int64_t count);

 private:
  Result<ArrayPtr> Column(int position);
  Result<ArrayPtr> Evaluate(const OverCall& call);
  Result<RowNumbers> FindEdge(const FrameEdge& edge, bool is_end);
  RowNumbers FindRowEdge(int64_t distance, bool is_end) const;
  Result<RowNumbers> FindValueEdge(const FrameEdge& edge, bool is_end);
  Result<Frames> FindPeers();

  const RowStore& store_;
  const OverSpec& spec_;
  RowNumbers rows_;
  Frames partitions_;
  std::optional<Frames> peers_;
  std::map<int, ArrayPtr> columns_;
  arrow::ArrayVector results_;
  int64_t given_ = 0;
};

}  // namespace inlet
