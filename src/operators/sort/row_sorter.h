#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "types/key_encoder.h"
#include "types/rows.h"

namespace inlet {

/// A row sorter gives the numbers of a RowStore's rows in the order of their encoded keys. It is a
/// stable radix sort that starts at the highest digit and works only as far as rows are asked for.
/// So a LIMIT costs little, and a job can be stopped between two calls.
class RowSorter {
 public:
  /// A sorter takes this much for each row, besides the keys.
  static constexpr int64_t kBytesPerRow = 32;

  /// Takes the keys of each chunk of the store. Of equal rows, the earlier comes first unless
  /// `latest_first` is set.
  explicit RowSorter(std::vector<EncodedKeys> chunks, bool latest_first = false);

  /// Returns the next rows, which are fewer than `count` only at the end.
  RowNumbers Next(int64_t count);
  int64_t memory_bytes() const;

 private:
  struct Entry {
    /// Up to 8 bytes of the row's key, as a number.
    uint64_t prefix;
    int64_t row;
  };
  static_assert(kBytesPerRow == 2 * sizeof(Entry));

  /// A range of entries belongs at this place of the output, but is not yet sorted within. Its keys
  /// are equal up to their prefixes, which end at byte `depth`.
  struct Range {
    size_t begin = 0;
    size_t end = 0;
    size_t depth = 0;
    /// Which of the two buffers has the entries.
    int buffer = 0;
  };

  std::string_view KeyOf(int64_t row) const;
  /// Sorts the range and returns true, or else replaces it with smaller steps in `unsorted_`.
  bool Refine(Range range);
  void Partition(const Range& range, uint64_t differing_bits);
  void InsertionSort(const Range& range);

  /// This is empty if the first prefixes tell all different keys apart.
  std::vector<EncodedKeys> chunks_;
  size_t rows_ = 0;
  std::array<std::unique_ptr<Entry[]>, 2> buffers_;
  /// The range that comes next in the output is last.
  std::vector<Range> unsorted_;
  Range sorted_;
};

}  // namespace inlet
