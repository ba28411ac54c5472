#include "operators/over/sorted_partitions.h"

#include <arrow/api.h>

#include <algorithm>

#include "types/key_encoder.h"

namespace inlet {
namespace {

/// Gives each of the next rows the run that they form together.
void AppendRun(int64_t rows, Frames& runs) {
  const int64_t begin = std::ssize(runs.begin);
  runs.begin.resize(begin + rows, begin);
  runs.end.resize(begin + rows, begin + rows);
}

}  // namespace

SortedPartitions::SortedPartitions(const RowStore& store, const OverSpec& spec, RowNumbers rows,
                                   const std::vector<int64_t>& sizes)
    : store_(store), spec_(spec), rows_(std::move(rows)) {
  for (const int64_t size : sizes) AppendRun(size, partitions_);
}

Status SortedPartitions::EvaluateCalls() {
  for (const OverCall& call : spec_.calls) {
    ARROW_ASSIGN_OR_RAISE(results_.emplace_back(), Evaluate(call));
  }
  return Status::OK();
}

Result<BatchPtr> SortedPartitions::Next(int64_t count) {
  const int64_t left = std::ssize(rows_) - given_;
  if (left == 0) return nullptr;
  // A few rows more are better than a small batch for the rest.
  if (left < 2 * count) count = left;
  arrow::ArrayVector columns(store_.chunks().front()->num_columns());
  for (int position = 0; position < std::ssize(columns); ++position) {
    if (const auto gathered = columns_.find(position); gathered != columns_.end()) {
      columns[position] = gathered->second->Slice(given_, count);
    } else {
      ARROW_ASSIGN_OR_RAISE(columns[position],
                            store_.Gather(position, std::span(rows_).subspan(given_, count)));
    }
  }
  for (const ArrayPtr& result : results_) columns.push_back(result->Slice(given_, count));
  given_ += count;
  return MakeBatch(count, std::move(columns));
}

Result<ArrayPtr> SortedPartitions::Column(int position) {
  ArrayPtr& column = columns_[position];
  if (!column) {
    ARROW_ASSIGN_OR_RAISE(column, store_.Gather(position, rows_));
  }
  return column;
}

Result<ArrayPtr> SortedPartitions::Evaluate(const OverCall& call) {
  Frames frames;
  ARROW_ASSIGN_OR_RAISE(frames.begin, FindEdge(call.start, /*is_end=*/false));
  ARROW_ASSIGN_OR_RAISE(frames.end, FindEdge(call.end, /*is_end=*/true));
  for (size_t row = 0; row < frames.end.size(); ++row) {
    frames.end[row] = std::max(frames.end[row], frames.begin[row]);
  }
  AggregateCall aggregate = call.aggregate;
  arrow::ArrayVector columns;
  ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), Column(std::exchange(aggregate.argument, 0)));
  if (aggregate.filter) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), Column(std::exchange(*aggregate.filter, 1)));
  }
  return ReduceFrames(aggregate, *MakeBatch(std::ssize(rows_), std::move(columns)), frames);
}

Result<RowNumbers> SortedPartitions::FindEdge(const FrameEdge& edge, bool is_end) {
  if (edge.kind == FrameEdge::Kind::kValue) return FindValueEdge(edge, is_end);
  if (edge.kind == FrameEdge::Kind::kRows) return FindRowEdge(edge.rows, is_end);
  if (edge.kind == FrameEdge::Kind::kUnbounded) return is_end ? partitions_.end : partitions_.begin;
  if (!peers_) {
    ARROW_ASSIGN_OR_RAISE(peers_, FindPeers());
  }
  return is_end ? peers_->end : peers_->begin;
}

RowNumbers SortedPartitions::FindRowEdge(int64_t distance, bool is_end) const {
  const int64_t count = std::ssize(rows_);
  const int64_t shift = std::clamp(distance, -count, count) + (is_end ? 1 : 0);
  RowNumbers edges(count);
  for (int64_t row = 0; row < count; ++row) {
    edges[row] = std::clamp(row + shift, partitions_.begin[row], partitions_.end[row]);
  }
  return edges;
}

Result<RowNumbers> SortedPartitions::FindValueEdge(const FrameEdge& edge, bool is_end) {
  const int64_t count = std::ssize(rows_);
  const auto encode = [&](int position) -> Result<EncodedKeys> {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr column, Column(position));
    const SortColumn& order = spec_.order.front();
    return EncodeSortKeys(*MakeBatch(count, {column}), {{0, order.descending, order.nulls_first}});
  };
  ARROW_ASSIGN_OR_RAISE(const EncodedKeys keys, encode(edge.key));
  ARROW_ASSIGN_OR_RAISE(const EncodedKeys bounds, encode(edge.bound));
  RowNumbers edges(count);
  int64_t at = 0;
  for (int64_t row = 0; row < count; ++row) {
    at = std::max(at, partitions_.begin[row]);
    while (at < partitions_.end[row] &&
           (is_end ? keys[at] <= bounds[row] : keys[at] < bounds[row])) {
      ++at;
    }
    edges[row] = at;
  }
  return edges;
}

Result<Frames> SortedPartitions::FindPeers() {
  arrow::ArrayVector columns;
  std::vector<SortColumn> order;
  for (const SortColumn& key : spec_.order) {
    order.push_back({.column = static_cast<int>(columns.size())});
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), Column(key.column));
  }
  const EncodedKeys keys = EncodeSortKeys(*MakeBatch(std::ssize(rows_), std::move(columns)), order);
  Frames peers;
  for (int64_t begin = 0, end = 0; begin < keys.rows; begin = end) {
    while (end < partitions_.end[begin] && keys[end] == keys[begin]) ++end;
    AppendRun(end - begin, peers);
  }
  return peers;
}

}  // namespace inlet
