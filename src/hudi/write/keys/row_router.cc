#include "hudi/write/keys/row_router.h"

#include "types/take.h"

namespace inlet::hudi {

int TaskOfBucket(const std::string& partition, uint32_t bucket, int task_count) {
  return static_cast<int>((std::hash<std::string>()(partition) % task_count + bucket) % task_count);
}

Result<RowRouter> RowRouter::Make(const KeyConfig& config, const Fields& declared,
                                  const Fields& stored, int task_count) {
  ARROW_ASSIGN_OR_RAISE(RecordKeys keys, RecordKeys::Make(config, declared, stored));
  ARROW_ASSIGN_OR_RAISE(PartitionPaths paths, PartitionPaths::Make(config, declared, stored));
  return RowRouter(std::move(keys), std::move(paths), task_count);
}

Result<std::vector<BatchPtr>> RowRouter::Route(const BatchPtr& rows) {
  const std::vector<uint32_t> partitions = partitions_.Find(*rows);
  const std::vector<uint32_t> buckets = keys_.Buckets(*rows);
  std::vector<std::vector<int32_t>> positions(task_count_);
  for (int32_t row = 0; row < std::ssize(partitions); ++row) {
    // By the path and not its number, which differs among the tasks' routers.
    positions[TaskOfBucket(partitions_.path(partitions[row]), buckets[row], task_count_)].push_back(
        row);
  }
  std::vector<BatchPtr> routed(task_count_);
  for (int task = 0; task < task_count_; ++task) {
    if (positions[task].empty()) continue;
    ARROW_ASSIGN_OR_RAISE(routed[task], SelectRows(rows, positions[task]));
  }
  return routed;
}

}  // namespace inlet::hudi
