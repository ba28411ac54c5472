#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/connector.h"

namespace inlet::hudi {

/// A HudiTable is a table as its DDL declares it. What the DDL leaves open is unset here, and comes
/// from the stored table when the job starts.
struct HudiTable {
  /// In SQL.
  TableName name;
  /// Resolved.
  std::string location;
  std::shared_ptr<Storage> storage;
  /// Checked, with the statement's hints applied. Read them through table/options.h.
  Properties options;
  /// The physical columns, in the table's order. They may include meta columns, to be read.
  Fields columns;
  /// From PRIMARY KEY and PARTITIONED BY, else from the options.
  std::optional<std::vector<std::string>> key_fields;
  std::optional<std::vector<std::string>> partition_fields;

  /// This says whether a change stream is written to it.
  bool takes_changes = false;

  /// Returns whether the DDL sets the option, under any of its names.
  bool Sets(const OptionSpec& option) const { return options.FindEntry(option) != nullptr; }
  /// Returns the column, or null if there is none.
  const Field* FindColumn(std::string_view column) const;
  /// Returns the partition columns if the index keeps a key unique only in its partition.
  Result<std::vector<std::string>> KeyScope() const;
};

/// Checks the options, and warns of misspelt ones. Touches no server and no file.
Result<HudiTable> DescribeHudiTable(const TableContext& context);

/// Returns the names in an option's comma list, trimmed.
std::vector<std::string> SplitFieldList(std::string_view list);

}  // namespace inlet::hudi
