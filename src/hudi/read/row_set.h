#pragma once

#include <cstdint>
#include <vector>

namespace inlet::hudi {

/// A RowSet holds row numbers, at one bit each.
class RowSet {
 public:
  void Add(int64_t row) {
    const auto word = static_cast<size_t>(row / 64);
    if (word >= words_.size()) words_.resize(word + 1);
    words_[word] |= uint64_t{1} << (row % 64);
  }
  bool Has(int64_t row) const {
    const auto word = static_cast<size_t>(row / 64);
    return word < words_.size() && ((words_[word] >> (row % 64)) & 1) != 0;
  }
  bool HasAny(int64_t first, int64_t count) const {
    for (int64_t row = first; row < first + count; ++row) {
      if (Has(row)) return true;
    }
    return false;
  }

 private:
  std::vector<uint64_t> words_;
};

}  // namespace inlet::hudi
