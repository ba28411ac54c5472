#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "catalog/table.h"

namespace inlet {

/// Returns the table in normal form: as every catalog gives it back, its location aside. Compare
/// tables in this form.
///
/// A table with `hive` set or with `connector` = `hive` gets both, as text if it names no format.
/// Its column names are lower-cased and its types become Hive's (TIMESTAMP(3) is TIMESTAMP(9)). The
/// properties `EXTERNAL` and `comment` move to their fields, and Hive's bookkeeping goes. What a
/// Hive table cannot have, such as a computed column, is an error. Other tables stay as they are.
Result<TableDefinition> NormalizeTable(TableDefinition table);

/// Returns whether a table property counts rows or bytes, and so is wrong once files are added.
bool IsStatistic(std::string_view key);
/// Removes the properties that are statistics. Returns false if there were none.
bool EraseStatistics(std::map<std::string, std::string>& properties);
/// Returns whether a table property is one that Hive maintains by itself.
bool IsBookkeeping(std::string_view key);

/// Checks that ALTER may turn one table in normal form into the other.
Status CheckAlteration(const TableName& name, const TableDefinition& from,
                       const TableDefinition& to);

/// Returns the partition with its empty fields filled from the table. A location that it has is
/// left alone.
Result<Partition> CompletePartition(const TableName& name, const TableDefinition& table,
                                    Partition partition, const std::string& default_partition_name);

/// These return the errors that all catalogs share.
Status NoSuchDatabase(std::string_view name);
Status NoSuchTable(const TableName& name);
Status NoSuchPartition(const TableName& name, const std::vector<std::string>& values);
Status DatabaseExists(std::string_view name);
Status DefaultDatabaseStays(std::string_view name);
Status TableExists(const TableName& name);

}  // namespace inlet
