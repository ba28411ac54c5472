// Column values from partition paths and record keys.
#pragma once

#include <arrow/array.h>

#include <string>
#include <unordered_map>

#include "connectors/hudi/source/table_state.h"

namespace inlet::hudi::source {

/// `length` copies of what the path says of this column: NULL in the default partition. Null if it
/// does not say, as when a key generator formatted the value.
ArrayPtr PartitionColumn(const Scan& scan, const TableConfig& config, const std::string& partition,
                         const Field& column, int64_t length);

/// Returns whether a partition path tells the whole value of this column, as far as the DDL says.
bool IsToldByPath(const HudiTable& table, const Field& column);

/// Returns the values of a key column in these record keys. Null if it is not one.
Result<ArrayPtr> KeyColumnOf(const TableState& state, const arrow::StringArray& keys,
                             const Field& column);

/// A PartitionPruner applies the query's filter to partition paths. What a path does not decide is
/// kept.
class PartitionPruner {
 public:
  /// Both must outlive it.
  PartitionPruner(const Scan& scan, const TableConfig& config) : scan_(scan), config_(config) {}

  bool Keeps(const std::string& partition);

 private:
  bool Evaluate(const std::string& partition) const;

  const Scan& scan_;
  const TableConfig& config_;
  std::unordered_map<std::string, bool> known_;
};

}  // namespace inlet::hudi::source
