#pragma once

#include <span>
#include <vector>

#include "types/batch.h"
#include "types/key_table.h"
#include "types/rows.h"

namespace inlet {

/// KeepLast follows a change stream, and knows which of its rows still stand. It numbers the rows
/// from 0, and the caller keeps their values. A retraction removes the latest standing row of its
/// key; if keys are `unique`, so does a new row.
class KeepLast {
 public:
  explicit KeepLast(bool unique) : unique_(unique) {}

  void Apply(Slots keys, std::span<const RowKind> kinds);

  bool stands(int64_t row) const { return stands_[row]; }
  int64_t standing_rows() const { return standing_rows_; }
  int64_t memory_bytes() const;

 private:
  bool unique_;
  /// The standing rows of a key form a stack. These hold each slot's top, and the row below
  /// each row.
  RowNumbers top_;
  RowNumbers below_;
  std::vector<bool> stands_;
  int64_t standing_rows_ = 0;
};

}  // namespace inlet
