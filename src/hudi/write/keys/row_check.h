#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hudi/write/keys/key_config.h"
#include "hudi/write/keys/partition_paths.h"
#include "hudi/write/keys/record_keys.h"

namespace inlet::hudi {

struct BadRow {
  int64_t row = 0;
  /// The error names the column and the fix.
  std::string error;
};

/// Returns the message for a row whose precombine field is NULL.
std::string NullOrderingError(const std::string& field);

/// Returns the message for a row with NULL in a column that the table stores as NOT NULL.
std::string NullColumnError(const std::string& column);

/// A RowCheck finds the rows that a table cannot take: those with no key, with a NULL ordering
/// value, or with a partition path that is no folder of the table. It is not thread-safe.
class RowCheck {
 public:
  /// Refuses a field that is not among `declared`, or whose type cannot play its part. Touches no
  /// file, so it also serves to check a plan. A delete needs no ordering value unless `changelog`.
  static Result<RowCheck> Make(const KeyConfig& config, const Fields& declared, bool changelog);

  /// A PathCheck is called once for each path that a row would be stored in. For `has_inner_slash`,
  /// see PartitionPaths.
  using PathCheck = std::function<Status(const std::string& path, bool has_inner_slash)>;
  void AddPathCheck(PathCheck check) { path_check_ = std::move(check); }
  /// Makes Find also report the rows with NULL in a column that the table stores as NOT NULL.
  void RequireColumns(const Fields& declared, const Fields& stored);

  /// Returns the bad rows, in order. `rows` has the declared columns, and perhaps the row kind.
  std::vector<BadRow> Find(const arrow::RecordBatch& rows);

 private:
  RowCheck(RecordKeys keys, PartitionPaths partitions)
      : keys_(std::move(keys)), partitions_(std::move(partitions)) {}

  const std::string& PathError(uint32_t partition, const arrow::RecordBatch& rows, int64_t row);

  RecordKeys keys_;
  PathCheck path_check_;
  /// The errors are indexed by the path's number.
  std::vector<std::optional<std::string>> path_errors_;
  std::vector<int> required_columns_;
  PartitionPaths partitions_;
  std::string ordering_field_;
  int ordering_column_ = -1;
  bool changelog_ = false;
};

}  // namespace inlet::hudi
