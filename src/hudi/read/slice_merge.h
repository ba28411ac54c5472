#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "hudi/read/key_merger.h"
#include "hudi/read/log_entries.h"
#include "hudi/read/slice_reader.h"

namespace inlet::hudi {

/// A SliceMerge merges a slice without moving a row: keys and ordering values decide which rows
/// count, and the base file and the logs are then filtered. So the order of rows never depends on
/// memory.
class SliceMerge {
 public:
  /// Reads the logs. With `with_shadowed`, the rows are those of ReadMergedWithShadowed.
  static Result<std::unique_ptr<SliceMerge>> Open(Storage& storage, SliceFiles files,
                                                  SliceRequest request, bool with_shadowed);

  /// Returns the next batch, which may have no rows, or null at the end.
  Result<BatchPtr> Next();
  /// The result is complete once Next has returned null.
  const MergeResult& merge_result() const { return merge_result_; }

 private:
  SliceMerge(SliceFiles files, SliceRequest request, bool with_shadowed);

  Status FindWinners(Storage& storage);
  Status AddBaseRows(const arrow::RecordBatch& rows, int64_t first);
  Result<BatchPtr> FilterBaseRows(const arrow::RecordBatch& rows);
  Result<BatchPtr> FilterLogRows(const LogEntries::Batch& batch) const;
  Result<BatchPtr> Keep(const arrow::RecordBatch& rows, const std::vector<uint8_t>& current,
                        const std::vector<uint8_t>& shadowed) const;

  SliceFiles files_;
  SliceRequest request_;
  bool with_shadowed_;
  /// Whether a base row's ordering value matters.
  bool orders_base_;
  std::unique_ptr<LogEntries> logs_;
  MergeResult merge_result_;
  /// The merger exists only while the result is incomplete.
  std::optional<KeyMerger> merger_;
  RowStream base_;
  int64_t base_rows_ = 0;
};

}  // namespace inlet::hudi
