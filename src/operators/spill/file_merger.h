#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "operators/spill/spill_file.h"
#include "types/key_encoder.h"

namespace inlet {

using SpillFiles = std::vector<std::unique_ptr<SpillFile>>;

/// A file merger gives the rows of sorted files in their common order, and holds one block of each.
/// Of equal rows, those of the earlier file come first.
class FileMerger {
 public:
  /// Takes at least one file. Each is deleted once it has been read.
  static Result<std::unique_ptr<FileMerger>> Make(SpillFiles files, std::vector<SortColumn> order);

  /// Returns from one row to `most`, or null after the last.
  Result<BatchPtr> Next(int64_t most);
  int64_t memory_bytes() const;

 private:
  /// A cursor is at the first row that its file has not yet given.
  struct Cursor {
    std::unique_ptr<SpillFile> file;
    /// This is null once the file has ended.
    BatchPtr block;
    EncodedKeys keys;
    int64_t at = 0;
    std::string_view key;
    /// The piece of the output in hand that has this block's rows, or -1.
    int piece = -1;
  };

  FileMerger(SpillFiles files, std::vector<SortColumn> order);

  Status LoadBlock(Cursor& cursor) const;
  size_t Earlier(size_t left, size_t right) const;

  std::vector<SortColumn> order_;
  std::vector<Cursor> cursors_;
  /// This is a tournament of the cursors. Node n has the earlier of nodes 2n and 2n + 1.
  std::vector<size_t> winners_;
};

}  // namespace inlet
