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
  /// This is the record key, if the table declares one and takes upserts.
  std::vector<std::string> key;
  /// This says whether the table declares that rows are only added to it.
  bool appends = false;
  /// This says whether batches end with the row kind.
  bool gives_deletes = false;
  /// This says whether a query may ask for only the inserts.
  bool offers_inserts = false;
  /// Changelog mode: every change, with its kind.
  bool replays = false;
  /// This says whether each update and delete is taken to come with its whole old row.
  bool has_old_rows = false;
  /// These are the ScanRequest's, if the stream leaves such changes out unasked.
  bool stops_at_deletes = false;
  bool stops_at_updates = false;
};

/// A table that would be a stream can be read once instead.
enum class Reading {
  kAsDeclared,
  /// A batch job reads the rows that the stream would have given by now.
  kUpToNow,
  /// A lookup reads the current rows, wherever the stream would start and end.
  kCurrentRows,
};

/// Touches no file.
Result<Scan> DescribeScan(HudiTable table, const TableContext& context, const ScanRequest& request,
                          Reading reading);

}  // namespace inlet::hudi::source
