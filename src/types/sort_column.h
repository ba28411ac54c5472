#pragma once

namespace inlet {

/// A sort column is one key of an ORDER BY, given by its position in the batch.
struct SortColumn {
  int column = 0;
  bool descending = false;
  bool nulls_first = true;

  bool operator==(const SortColumn&) const = default;
};

}  // namespace inlet
