// What one statement reads of a Hudi table, as its options and its query say.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/connector.h"
#include "connectors/hudi/table/hudi_table.h"

namespace inlet::hudi::source {

inline constexpr std::string_view kEarliest = "earliest";

enum class Query { kSnapshot, kReadOptimized, kIncremental, kStream };

struct Scan {
  HudiTable table;
  /// The columns asked for, then the metadata asked for, which are meta columns too.
  Fields columns;
  /// May be null. It takes the columns of PARTITIONED BY.
  PartitionFilter partition_filter;
  std::vector<std::string> partition_keys;

  Query query = Query::kSnapshot;
  bool merges = true;
  /// Instants, or "". The start may be kEarliest.
  std::string start;
  std::string end;
  bool skips_gaps = false;

  // Of a stream.
  Duration check_interval{};
  std::optional<int64_t> commits_limit;
  bool skips_overwrites = false;
  /// This says whether batches end with the row kind.
  bool gives_deletes = false;
  /// Changelog mode: every change, with its kind.
  bool replays = false;
  /// As in the ScanRequest.
  bool feeds_keyed_sink = false;
  bool is_filtered_for_keyed_sink = false;
};

/// Touches no file.
Result<Scan> DescribeScan(HudiTable table, const TableContext& context, const ScanRequest& request);

}  // namespace inlet::hudi::source
