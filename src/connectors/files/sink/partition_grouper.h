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

/// A PartitionGrouper finds each row's partition, and numbers partitions from 0 as they appear.
/// Keys are compared a block at a time and looked up once for each run, so ordered input costs
/// almost nothing.
class PartitionGrouper {
 public:
  explicit PartitionGrouper(const SinkConfig& config) : config_(config) {}

  /// Returns the runs that make up the batch, in order; valid until the next call. Fails for values
  /// that cannot name a partition, or that give the trigger no time.
  Result<std::span<const PartitionRun>> Group(const arrow::RecordBatch& batch);

  size_t size() const { return partitions_.size(); }
  const PartitionValues& values(uint32_t partition) const { return partitions_[partition]; }
  /// Starts the numbers again.
  void Clear();

 private:
  class KeyColumn;
  static constexpr int kGuessBits = 14;

  bool HasKey(uint32_t partition, std::span<const KeyColumn> columns) const;
  Result<uint32_t> FindOrAdd(std::span<const KeyColumn> columns, const arrow::RecordBatch& batch,
                             int64_t row);

  const SinkConfig& config_;
  /// The last partition met with each quick hash, which spares mixed input most look-ups.
  std::vector<uint32_t> guesses_ = std::vector<uint32_t>(1 << kGuessBits);
  /// The bytes of the key columns: one partition's after another's, and joined.
  std::vector<std::string> keys_;
  std::unordered_map<std::string, uint32_t> numbers_;
  std::vector<PartitionValues> partitions_;
  std::string joined_key_;
  std::vector<PartitionRun> runs_;
};

}  // namespace inlet::files
