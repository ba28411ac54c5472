#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "connectors/mysql/snapshot/chunk.h"

namespace inlet::mysql {

/// WithheldChanges collects the binlog's changes to a chunk's key range while its query runs.
class WithheldChanges {
 public:
  /// Adds these rows of `changes`, in order, each with its key.
  Status Add(const Changes& changes, const RowNumbers& rows, const std::vector<Key>& keys);
  int64_t bytes() const { return bytes_; }
  /// Returns the latest change of each key up to `last`, or of every key if that is unset.
  Result<ChunkPatch> MakePatch(Connection& connection, const KeyOrder& order,
                               const std::optional<Key>& last) const;

 private:
  /// This locates a key's latest row by its batch and its index there. It is unset after a delete.
  using Latest = std::optional<std::pair<size_t, int64_t>>;

  std::vector<BatchPtr> batches_;
  std::unordered_map<Key, Latest> latest_;
  int64_t bytes_ = 0;
};

}  // namespace inlet::mysql
