// What a `compaction.requested` file holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {

/// Merges one slice into a new base file, which is named after the plan's instant.
struct CompactionOperation {
  std::string partition;
  std::string file_id;
  std::string base_instant;
  /// Names without the partition. The base file is "" if there is none; logs are in reading order.
  std::string base_file;
  std::vector<std::string> log_files;

  bool operator==(const CompactionOperation&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompactionOperation, partition, file_id, base_instant, base_file,
                                   log_files)

struct CompactionPlan {
  std::string instant;
  std::vector<CompactionOperation> operations;

  bool operator==(const CompactionPlan&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompactionPlan, instant, operations)

/// Nothing if the file is missing, empty or torn.
Result<std::optional<CompactionPlan>> ReadCompactionPlan(const Table& table,
                                                         const std::string& instant);

/// A `HoodieCompactionPlan` record.
Json CompactionPlanRecord(const CompactionPlan& plan);

}  // namespace inlet::hudi
