#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "connectors/files/sink/partition_grouper.h"

namespace inlet::files {

/// A PartitionSorter gathers batches that are small, or mixed from many partitions, and gives back
/// one slice for each partition, with its rows in the order in which they came.
class PartitionSorter {
 public:
  using Consumer = std::function<Status(uint32_t partition, const arrow::RecordBatch& rows)>;

  void Add(BatchPtr batch, std::span<const PartitionRun> runs);
  /// Leaves it empty.
  Status Drain(const Consumer& consume);

  int64_t rows() const { return rows_; }
  int64_t partitions() const { return std::ssize(present_); }
  /// Returns the memory that it holds. Drain needs up to twice as much.
  int64_t bytes() const { return bytes_; }

 private:
  Result<BatchPtr> Sort();

  std::vector<BatchPtr> batches_;
  std::vector<PartitionRun> runs_;
  /// Rows by partition, and the partitions that have any.
  std::vector<uint32_t> counts_;
  std::vector<uint32_t> present_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace inlet::files
