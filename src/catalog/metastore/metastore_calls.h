#pragma once

#include <hive_metastore_types.h>

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "catalog/metastore/connection.h"
#include "catalog/table.h"

namespace inlet {

/// MetastoreCalls makes the metastore's calls on its own structs, the same for every version and
/// for any number of partitions. Names are in lower case. It is thread-safe.
class MetastoreCalls {
 public:
  using Names = std::vector<std::string>;

  explicit MetastoreCalls(const HiveSite& site) : connection_(site), batch_size_(site.batch_size) {}

  Result<Names> ListDatabases();
  Result<std::optional<hms::Database>> GetDatabase(const std::string& name);
  Status CreateDatabase(const hms::Database& database);
  Status AlterDatabase(const hms::Database& database);
  Status DropDatabase(const std::string& name);

  Result<Names> ListTables(const std::string& database);
  Result<std::optional<hms::Table>> GetTable(const TableName& name);
  Status CreateTable(const hms::Table& table);
  /// Alters a table, and renames it if `table` has another name. With `cascade`, partitions get its
  /// columns too.
  Status AlterTable(const TableName& name, const hms::Table& table, bool cascade);
  /// Gives a transient error if another client has altered the table since it was read. Servers
  /// before 2.3.10, and those of version 3, do not check that.
  Status AlterTableIfUnchanged(const hms::Table& table);
  Status DropTable(const TableName& name);

  /// Returns names such as `dt=2026-03-01/hr=09`.
  Result<Names> ListPartitionNames(const TableName& name);
  Result<std::vector<hms::Partition>> GetPartitions(const TableName& name, const Names& names);
  /// Adds the partitions, skipping those that exist.
  Status AddPartitions(const TableName& name, const std::vector<hms::Partition>& partitions);
  Status AlterPartitions(const TableName& name, const std::vector<hms::Partition>& partitions);
  Status DropPartition(const TableName& name, const std::vector<std::string>& values);

 private:
  using Call = MetastoreConnection::Call;

  /// Makes `call`, or `older` on a server that lacks it, and remembers which in `is_old`.
  Status CallWithFallback(std::string_view action, std::atomic<bool>& is_old, const Call& call,
                          const Call& older);

  MetastoreConnection connection_;
  const size_t batch_size_;
  std::atomic<bool> lacks_table_request_ = false;
  std::atomic<bool> lacks_partition_context_ = false;
};

}  // namespace inlet
