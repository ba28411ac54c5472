#include <arrow/api.h>

#include <algorithm>
#include <numeric>

#include "operators/acero_plan.h"
#include "operators/cursor.h"
#include "operators/frames.h"
#include "operators/row_keys.h"

namespace inlet {
namespace {

/// For each row, the run of equal rows that it is in.
Result<Frames> FindRuns(const arrow::RecordBatch& rows, const std::vector<int>& columns) {
  const int64_t count = rows.num_rows();
  ARROW_ASSIGN_OR_RAISE(const RowNumbers ids, RowKeys().Add(ColumnsAt(rows, columns), count));
  Frames runs;
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    while (end < count && ids[end] == ids[begin]) ++end;
    runs.begin.resize(end, begin);
    runs.end.resize(end, end);
  }
  return runs;
}

class SortedPartitions {
 public:
  static Result<SortedPartitions> Make(BatchPtr rows, const OverSpec& spec) {
    if (spec.latest_first) {
      RowNumbers reversed(rows->num_rows());
      std::iota(reversed.rbegin(), reversed.rend(), 0);
      ARROW_ASSIGN_OR_RAISE(rows, TakeRows(*rows, reversed));
    }
    // Sorting by a partition's number works for keys of any type.
    const int number_column = rows->num_columns();
    ARROW_ASSIGN_OR_RAISE(const RowNumbers numbers,
                          RowKeys().Add(ColumnsAt(*rows, spec.partition), rows->num_rows()));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr number_array, ToArray(numbers));
    std::vector<SortColumn> order = spec.order;
    order.insert(order.begin(), {.column = number_column});
    ARROW_ASSIGN_OR_RAISE(rows, AceroPlan::Sort(AppendColumns(*rows, {number_array}), order));

    std::vector<int> order_columns;
    for (const SortColumn& key : order) order_columns.push_back(key.column);
    SortedPartitions sorted;
    sorted.order_ = spec.order;
    ARROW_ASSIGN_OR_RAISE(sorted.partitions_, FindRuns(*rows, {number_column}));
    ARROW_ASSIGN_OR_RAISE(sorted.peers_, FindRuns(*rows, order_columns));
    ARROW_ASSIGN_OR_RAISE(sorted.rows_, rows->RemoveColumn(number_column));
    return sorted;
  }

  const arrow::RecordBatch& rows() const { return *rows_; }

  Result<Frames> FramesOf(const OverCall& call) const {
    Frames frames;
    ARROW_ASSIGN_OR_RAISE(frames.begin, FindEdge(call.start, /*is_end=*/false));
    ARROW_ASSIGN_OR_RAISE(frames.end, FindEdge(call.end, /*is_end=*/true));
    for (size_t row = 0; row < frames.end.size(); ++row) {
      frames.end[row] = std::max(frames.end[row], frames.begin[row]);
    }
    return frames;
  }

 private:
  Result<RowNumbers> FindEdge(const FrameEdge& edge, bool is_end) const {
    if (edge.kind == FrameEdge::Kind::kValue) return FindValueEdge(edge, is_end);
    if (edge.kind == FrameEdge::Kind::kRows) return FindRowEdge(edge.rows, is_end);
    const Frames& runs = edge.kind == FrameEdge::Kind::kPeers ? peers_ : partitions_;
    return is_end ? runs.end : runs.begin;
  }

  RowNumbers FindRowEdge(int64_t distance, bool is_end) const {
    const int64_t count = rows_->num_rows();
    const int64_t shift = std::clamp(distance, -count, count) + (is_end ? 1 : 0);
    RowNumbers edges(count);
    for (int64_t row = 0; row < count; ++row) {
      edges[row] = std::clamp(row + shift, partitions_.begin[row], partitions_.end[row]);
    }
    return edges;
  }

  Result<RowNumbers> FindValueEdge(const FrameEdge& edge, bool is_end) const {
    const int64_t count = rows_->num_rows();
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr keys_then_bounds,
                          arrow::Concatenate(ColumnsAt(*rows_, {edge.key, edge.bound})));
    ARROW_ASSIGN_OR_RAISE(
        const RowNumbers ranks,
        RankValues(keys_then_bounds, order_.front().descending, order_.front().nulls_first));
    RowNumbers edges(count);
    int64_t at = 0;
    for (int64_t row = 0; row < count; ++row) {
      const int64_t limit = ranks[count + row] + (is_end ? 1 : 0);
      at = std::max(at, partitions_.begin[row]);
      while (at < partitions_.end[row] && ranks[at] < limit) ++at;
      edges[row] = at;
    }
    return edges;
  }

  BatchPtr rows_;
  std::vector<SortColumn> order_;
  Frames partitions_;
  Frames peers_;
};

Result<BatchPtr> EvaluateOver(const BatchPtr& rows, const OverSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const auto sorted, SortedPartitions::Make(rows, spec));
  arrow::ArrayVector results;
  for (const OverCall& call : spec.calls) {
    ARROW_ASSIGN_OR_RAISE(const Frames frames, sorted.FramesOf(call));
    ARROW_ASSIGN_OR_RAISE(results.emplace_back(),
                          ReduceFrames(call.aggregate, sorted.rows(), frames));
  }
  return AppendColumns(sorted.rows(), results);
}

}  // namespace

BoundedQuery AggregateOver(BoundedQuery input, OverSpec spec) {
  return TransformWhole(std::move(input), [spec = std::move(spec)](const BatchPtr& rows) {
    return EvaluateOver(rows, spec);
  });
}

}  // namespace inlet
