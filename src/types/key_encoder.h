// The key encoder turns rows of any type into bytes that compare, as memcmp does, in the order of
// the rows. No key's bytes begin with those of another key, so keys may be laid end to end.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "types/sort_column.h"

namespace inlet {

/// Encoded keys hold some bytes for each row, end to end.
struct EncodedKeys {
  int64_t rows = 0;
  /// The length of every key, if there are no offsets.
  size_t width = 0;
  /// Where each key begins, and where the last one ends.
  std::vector<size_t> offsets;
  std::string bytes;

  std::string_view operator[](int64_t row) const {
    if (offsets.empty()) return {bytes.data() + row * width, width};
    return {bytes.data() + offsets[row], offsets[row + 1] - offsets[row]};
  }

  void Append(std::string_view key) {
    bytes.append(key);
    if (!offsets.empty()) offsets.push_back(bytes.size());
    ++rows;
  }

  int64_t memory_bytes() const {
    return static_cast<int64_t>(bytes.capacity() + offsets.capacity() * sizeof(size_t));
  }
};

/// Returns keys that are equal where GROUP BY calls the rows equal: NULL equals NULL,
/// floating-point numbers are equal if their bits are, and maps if their entries are, in the same
/// order. The keys sort ascending, with NULL first.
EncodedKeys EncodeKeys(const arrow::ArrayVector& columns, int64_t rows);

/// Returns the columns of keys that EncodeKeys gave and that were then laid end to end. There must
/// be at least one type.
Result<arrow::ArrayVector> DecodeKeys(const arrow::DataTypeVector& types, std::string_view keys);

/// Returns keys in the order of ORDER BY, in which -0.0 equals 0.0, and NaN lies between the NULLs
/// and the numbers. They cannot be decoded.
EncodedKeys EncodeSortKeys(const arrow::RecordBatch& batch, const std::vector<SortColumn>& order);

}  // namespace inlet
