#pragma once

#include "connectors/files/sink/partition_grouper.h"

namespace inlet::files {

/// A RowCheck finds rows that the table cannot hold, before any is written. One thread.
class RowCheck {
 public:
  explicit RowCheck(const SinkConfig& config) : config_(config), grouper_(config) {}

  /// `batch` is what the sink gets, and `file_rows` what its files would hold of that.
  Status Check(const arrow::RecordBatch& batch, const arrow::RecordBatch& file_rows);

 private:
  Status CheckPartitions(const arrow::RecordBatch& batch);
  Status CheckEncoding(const arrow::RecordBatch& file_rows) const;

  const SinkConfig& config_;
  /// It remembers the partitions that have passed.
  PartitionGrouper grouper_;
};

}  // namespace inlet::files
