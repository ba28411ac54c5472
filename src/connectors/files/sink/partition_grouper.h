#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "connectors/files/sink/sink_config.h"

namespace inlet::files {

/// Neighbouring rows of one partition.
struct PartitionRun {
  uint32_t partition = 0;
  uint32_t length = 0;
};

/// Finds each row's partition, and numbers partitions from 0 as they appear. Keys are compared a
/// block at a time and looked up once for each run, so ordered input costs almost nothing.
class PartitionGrouper {
 public:
  explicit PartitionGrouper(const SinkConfig& config) : config_(config) {}

  /// The runs that make up the batch, in order; valid until the next call.
  /// Fails for values that cannot name a partition.
  Result<std::span<const PartitionRun>> Group(const arrow::RecordBatch& batch);

  size_t size() const { return partitions_.size(); }
  const PartitionValues& values(uint32_t partition) const { return partitions_[partition]; }
  /// Starts the numbers again.
  void Clear();

 private:
  Result<uint32_t> AddPartition(const arrow::RecordBatch& batch, int64_t row);

  const SinkConfig& config_;
  /// By the bytes of the key columns.
  std::unordered_map<std::string, uint32_t> numbers_;
  std::vector<PartitionValues> partitions_;
  std::string key_;
  std::vector<PartitionRun> runs_;
};

/// The rows with these indices, in their order.
Result<BatchPtr> TakeRows(const BatchPtr& batch, std::span<const uint32_t> indices);

}  // namespace inlet::files
