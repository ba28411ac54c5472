#pragma once

#include <algorithm>
#include <compare>
#include <span>
#include <vector>

namespace inlet {

/// Distinct removes repeats from the parts of an array or a map, keeping each where it first
/// appears. Takes n log n steps, and reuses its memory from row to row.
class Distinct {
 public:
  template <typename Part>
  std::span<const Part> Elements(std::vector<Part>* elements) {
    return RemoveRepeats(elements, 1);
  }

  /// Takes keys and values in turn. A key keeps its last value.
  template <typename Part>
  std::span<const Part> Entries(std::vector<Part>* entries) {
    return RemoveRepeats(entries, 2);
  }

 private:
  template <typename Part>
  std::span<const Part> RemoveRepeats(std::vector<Part>* all, size_t step) {
    std::vector<Part>& parts = *all;
    order_.clear();
    for (size_t i = 0; i < parts.size(); i += step) order_.push_back(i);
    std::ranges::sort(order_, [&](size_t a, size_t b) {
      const auto order = parts[a] <=> parts[b];
      return std::is_eq(order) ? a < b : std::is_lt(order);
    });
    size_t kept = 0;
    for (const size_t index : order_) {
      if (kept == 0 || parts[order_[kept - 1]] != parts[index]) order_[kept++] = index;
      parts[order_[kept - 1] + step - 1] = parts[index + step - 1];
    }
    order_.resize(kept);
    std::ranges::sort(order_);
    for (size_t i = 0; i < kept * step; ++i) parts[i] = parts[order_[i / step] + i % step];
    return std::span(parts).first(kept * step);
  }

  std::vector<size_t> order_;
};

}  // namespace inlet
