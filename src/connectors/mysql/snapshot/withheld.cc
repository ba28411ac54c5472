#include "connectors/mysql/snapshot/withheld.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include "types/take.h"

namespace inlet::mysql {

Status WithheldChanges::Add(const Changes& changes, const RowNumbers& rows,
                            const std::vector<Key>& keys) {
  RowNumbers kept;
  for (size_t n = 0; n < rows.size(); ++n) {
    Latest& latest = latest_[keys[n]] = std::nullopt;
    bytes_ += std::ssize(keys[n]) + 64;
    const RowKind kind = changes.origins[rows[n]].kind;
    if (!Adds(kind)) continue;
    latest.emplace(batches_.size(), kept.size());
    kept.push_back(rows[n]);
  }
  ARROW_ASSIGN_OR_RAISE(batches_.emplace_back(), TakeRows(*changes.data, kept));
  bytes_ += arrow::util::TotalBufferSize(*batches_.back()) + 1'024;
  return Status::OK();
}

Result<ChunkPatch> WithheldChanges::MakePatch(Connection& connection, const KeyOrder& order,
                                              const std::optional<Key>& last) const {
  ChunkPatch patch;
  if (latest_.empty()) return patch;
  std::vector<Key> keys;
  for (const auto& [key, latest] : latest_) keys.push_back(key);
  const std::span<const Key> end = last ? std::span(&*last, 1) : std::span<const Key>();
  ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> is_beyond,
                        order.CountBelow(connection, keys, end));
  std::map<size_t, RowNumbers> by_batch;
  for (size_t n = 0; n < keys.size(); ++n) {
    if (is_beyond[n] > 0) continue;
    if (const Latest& latest = latest_.at(keys[n]))
      by_batch[latest->first].push_back(latest->second);
    patch.changed.push_back(std::move(keys[n]));
  }
  if (by_batch.empty()) return patch;
  std::vector<BatchPtr> parts;
  for (const auto& [batch, rows] : by_batch) {
    ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), TakeRows(*batches_[batch], rows));
  }
  ARROW_ASSIGN_OR_RAISE(patch.rows, arrow::ConcatenateRecordBatches(parts));
  return patch;
}

}  // namespace inlet::mysql
