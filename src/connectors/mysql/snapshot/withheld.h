#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "connectors/mysql/snapshot/chunk.h"

namespace inlet::mysql {

/// The changes in a query's range since it began.
class WithheldChanges {
 public:
  /// These rows of `changes`, in order, each with its key.
  Status Add(const Changes& changes, const RowNumbers& rows, const std::vector<Key>& keys);
  int64_t bytes() const { return bytes_; }
  /// Those up to `last`, or all without one.
  Result<ChunkPatch> MakePatch(Connection& connection, const KeyOrder& order,
                               const std::optional<Key>& last) const;

 private:
  /// A row's batch, and its place there. Nothing if it was deleted.
  using Latest = std::optional<std::pair<size_t, int64_t>>;

  std::vector<BatchPtr> batches_;
  std::unordered_map<Key, Latest> latest_;
  int64_t bytes_ = 0;
};

}  // namespace inlet::mysql
