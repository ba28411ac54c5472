// This is what the requested file of a compaction or a clustering holds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/json.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {

/// A CompactionOperation merges one slice into a new base file, which is named after the plan's
/// instant.
struct CompactionOperation {
  std::string partition;
  std::string file_id;
  std::string base_instant;
  /// Names lack the partition. The base file is "" if there is none; logs are in reading order.
  std::string base_file;
  std::vector<std::string> log_files;
  /// The size serves only the plan's metrics, without which Hudi cannot run it.
  int64_t log_bytes = 0;

  bool operator==(const CompactionOperation& other) const {
    const auto files = [](const CompactionOperation& of) {
      return std::tie(of.partition, of.file_id, of.base_instant, of.base_file, of.log_files);
    };
    return files(*this) == files(other);
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompactionOperation, partition, file_id, base_instant, base_file,
                                   log_files)

struct CompactionPlan {
  std::string instant;
  std::vector<CompactionOperation> operations;
  /// Whether Hudi's own code made the plan, so that another program means to carry it out.
  bool is_foreign = false;

  bool operator==(const CompactionPlan&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompactionPlan, instant, operations)

/// Returns nothing if the file is missing, empty or torn.
Result<std::optional<CompactionPlan>> ReadCompactionPlan(const Table& table,
                                                         const std::string& instant);

/// Returns the slices that a clustering replaces, or nothing for any other replacecommit.
Result<std::optional<CompactionPlan>> ReadClusteringPlan(const Table& table,
                                                         const std::string& instant);
/// Returns whether the write only rearranges rows: a compaction or a clustering, in any state.
Result<bool> RearrangesRows(const Table& table, const Instant& write);
/// Returns the plan as a `HoodieCompactionPlan` record.
Json CompactionPlanRecord(const CompactionPlan& plan);

}  // namespace inlet::hudi
