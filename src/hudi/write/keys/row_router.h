#pragma once

#include <vector>

#include "hudi/write/keys/key_config.h"
#include "hudi/write/keys/partition_paths.h"
#include "hudi/write/keys/record_keys.h"

namespace inlet::hudi {

/// Returns the writer that has a partition's bucket, or with bucket 0 the whole partition.
int TaskOfBucket(const std::string& partition, uint32_t bucket, int task_count);

/// A RowRouter splits rows among writers by partition and, with the bucket index, by bucket. It is
/// not for the global index, whose rows all go to one writer. It is not thread-safe.
class RowRouter {
 public:
  /// `stored` are TableSchema::fields(): a timestamp in a key is its stored number.
  static Result<RowRouter> Make(const KeyConfig& config, const Fields& declared,
                                const Fields& stored, int task_count);

  /// Returns one batch for each task, in the rows' order, or null where the task gets no row.
  Result<std::vector<BatchPtr>> Route(const BatchPtr& rows);

 private:
  RowRouter(RecordKeys keys, PartitionPaths partitions, int task_count)
      : keys_(std::move(keys)), partitions_(std::move(partitions)), task_count_(task_count) {}

  RecordKeys keys_;
  PartitionPaths partitions_;
  int task_count_;
};

}  // namespace inlet::hudi
