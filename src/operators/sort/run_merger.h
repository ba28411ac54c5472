#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string_view>
#include <vector>

#include "types/key_encoder.h"
#include "types/rows.h"

namespace inlet {

/// A run merger gives the rows of several sorted runs in the order of their encoded keys. Of equal
/// rows, those of the run with the lower id come first.
class RunMerger {
 public:
  /// Continues a run with at least one row. The rows are numbered from `first_row`.
  void Add(int run_id, int64_t first_row, EncodedKeys keys);
  /// Returns the next rows, which are fewer than `count` only at the end. No run may grow after
  /// this.
  RowNumbers Next(int64_t count);
  int64_t memory_bytes() const { return memory_bytes_; }

 private:
  struct Piece {
    int64_t first_row = 0;
    EncodedKeys keys;
  };

  /// A head is the first row that a run has not yet given.
  struct Head {
    std::string_view key;
    int run_id = 0;
    std::deque<Piece>* pieces = nullptr;
    int64_t at = 0;
  };

  std::map<int, std::deque<Piece>> runs_;
  /// This is a heap, with the next row of the output on top.
  std::vector<Head> heads_;
  int64_t memory_bytes_ = 0;
};

}  // namespace inlet
