#include "operators/sort/run_merger.h"

#include <algorithm>

namespace inlet {
namespace {

constexpr auto kComesLater = [](const auto& left, const auto& right) {
  const int order = left.key.compare(right.key);
  return order != 0 ? order > 0 : left.run_id > right.run_id;
};

}  // namespace

void RunMerger::Add(int run_id, int64_t first_row, EncodedKeys keys) {
  memory_bytes_ += keys.memory_bytes();
  std::deque<Piece>& pieces = runs_[run_id];
  pieces.push_back({first_row, std::move(keys)});
  if (pieces.size() > 1) return;
  heads_.push_back({.key = pieces.front().keys[0], .run_id = run_id, .pieces = &pieces});
  std::ranges::push_heap(heads_, kComesLater);
}

RowNumbers RunMerger::Next(int64_t count) {
  RowNumbers rows;
  while (std::ssize(rows) < count && !heads_.empty()) {
    std::ranges::pop_heap(heads_, kComesLater);
    Head& head = heads_.back();
    rows.push_back(head.pieces->front().first_row + head.at);
    if (++head.at == head.pieces->front().keys.rows) {
      head.pieces->pop_front();
      head.at = 0;
    }
    if (head.pieces->empty()) {
      heads_.pop_back();
      continue;
    }
    head.key = head.pieces->front().keys[head.at];
    std::ranges::push_heap(heads_, kComesLater);
  }
  return rows;
}

}  // namespace inlet
