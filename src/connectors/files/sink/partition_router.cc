#include "connectors/files/sink/partition_router.h"

#include <arrow/api.h>

#include <functional>

#include "connectors/files/sink/partition_grouper.h"
#include "types/take.h"

namespace inlet::files {
namespace {

class PartitionRouter : public Router {
 public:
  PartitionRouter(std::shared_ptr<const SinkConfig> config, int task_count)
      : config_(std::move(config)), grouper_(*config_), rows_(task_count) {}

  Result<std::vector<BatchPtr>> Route(const BatchPtr& batch) override {
    if (grouper_.size() > kMaxRemembered) {
      grouper_.Clear();
      tasks_.clear();
    }
    ARROW_ASSIGN_OR_RAISE(const std::span<const PartitionRun> runs, grouper_.Group(*batch));
    while (tasks_.size() < grouper_.size()) {
      const std::string name = config_->table.PartitionName(grouper_.values(tasks_.size()));
      tasks_.push_back(std::hash<std::string>()(name) % rows_.size());
    }
    std::vector<BatchPtr> routed(rows_.size());
    if (runs.size() == 1) {
      routed[tasks_[runs.front().partition]] = batch;
      return routed;
    }
    ListRows(runs);
    for (size_t task = 0; task < rows_.size(); ++task) {
      const std::vector<uint32_t>& rows = rows_[task];
      if (rows.empty()) continue;
      if (rows.back() - rows.front() + 1 == rows.size()) {
        routed[task] = batch->Slice(rows.front(), std::ssize(rows));
      } else {
        ARROW_ASSIGN_OR_RAISE(routed[task], TakeRows(*batch, rows));
      }
    }
    return routed;
  }

 private:
  static constexpr size_t kMaxRemembered = 10'000;

  void ListRows(std::span<const PartitionRun> runs) {
    for (std::vector<uint32_t>& rows : rows_) rows.clear();
    uint32_t row = 0;
    for (const PartitionRun& run : runs) {
      std::vector<uint32_t>& rows = rows_[tasks_[run.partition]];
      for (const uint32_t end = row + run.length; row < end; ++row) rows.push_back(row);
    }
  }

  std::shared_ptr<const SinkConfig> config_;
  PartitionGrouper grouper_;
  /// By partition.
  std::vector<size_t> tasks_;
  /// By task.
  std::vector<std::vector<uint32_t>> rows_;
};

}  // namespace

std::unique_ptr<Router> MakePartitionRouter(std::shared_ptr<const SinkConfig> config,
                                            int task_count) {
  return std::make_unique<PartitionRouter>(std::move(config), task_count);
}

}  // namespace inlet::files
