#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "catalog/table.h"

namespace inlet {

struct HiveSite;

struct Database {
  std::string name;
  std::string comment;
  /// In a database to create, an empty location means the catalog's default.
  std::string location;
  std::map<std::string, std::string> properties;
};

/// A Catalog holds databases, tables and partitions by name. It is thread-safe. An unreachable
/// server gives a transient error that names it. Lists are sorted. Creating what exists, and
/// changing or listing what does not, are errors. A Hive table's name matches in any case and is
/// kept in lower case.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual std::string default_database() const = 0;
  /// Returns the directory name of a NULL or empty partition value.
  virtual std::string default_partition_name() const { return "__HIVE_DEFAULT_PARTITION__"; }
  /// Returns whether the names of databases and of all tables are treated as those of Hive tables.
  virtual bool ignores_case() const { return false; }
  /// Returns the Hive metastore that keeps the catalog, or null.
  virtual const HiveSite* metastore() const { return nullptr; }

  /// Returns the URI that LOCATION means. A path with no scheme is on the catalog's own file
  /// system, which for a metastore is often HDFS. Create, Alter and AddPartitions apply this
  /// themselves.
  virtual Result<std::string> ResolveLocation(const std::string& path_or_uri) = 0;
  /// Returns where a database would be if it were created now without a location.
  virtual Result<std::string> DefaultDatabaseLocation(const std::string& name) = 0;
  /// Returns where a Hive table of that database would be if it were created now without a
  /// location.
  virtual Result<std::string> DefaultTableLocation(const Database& database,
                                                   const std::string& table) = 0;
  /// Returns a table as FindTable would give it after CreateTable, with the options that the
  /// catalog adds. One that the catalog cannot keep is an error. Create and Alter expect its
  /// result.
  virtual Result<TableDefinition> CompleteTable(const Database&, const std::string& /*name*/,
                                                TableDefinition table) {
    return table;
  }
  /// Refuses a change that only this kind of catalog cannot make. AlterTable applies this itself.
  virtual Status CheckChange(const TableName&, const TableDefinition& /*from*/,
                             const TableDefinition& /*to*/) {
    return Status::OK();
  }

  virtual Result<std::vector<std::string>> ListDatabases() = 0;
  virtual Result<std::optional<Database>> FindDatabase(const std::string& name) = 0;
  virtual Status CreateDatabase(const Database& database) = 0;
  virtual Status AlterDatabase(const Database& database) = 0;
  /// Drops the database and its tables.
  virtual Status DropDatabase(const std::string& name) = 0;

  /// Lists tables and views.
  virtual Result<std::vector<std::string>> ListTables(const std::string& database) = 0;
  virtual Result<std::optional<TableDefinition>> FindTable(const TableName& name) = 0;
  /// Keeps the table in its normal form (catalog/normal_form.h), and creates its directory.
  virtual Status CreateTable(const TableName& name, const TableDefinition& table) = 0;
  /// Replaces the definition. An empty location stays as it was. Partition keys, and the kind of
  /// table, cannot change.
  virtual Status AlterTable(const TableName& name, const TableDefinition& table) = 0;
  /// Moves the files of a Hive table that is not external and is at its default location.
  virtual Status RenameTable(const TableName& name, const TableName& new_name) = 0;
  /// Deletes a Hive table's files too, unless it is external.
  virtual Status DropTable(const TableName& name) = 0;

  virtual Result<std::vector<Partition>> ListPartitions(const TableName& name) = 0;
  /// Returns those of the partitions with these values that exist.
  virtual Result<std::vector<Partition>> FindPartitions(
      const TableName& name, const std::vector<std::vector<std::string>>& values) = 0;
  /// Adds partitions. It is idempotent: a partition that exists stays as it is.
  virtual Status AddPartitions(const TableName& name, const std::vector<Partition>& partitions) = 0;
  /// Drops the partition, and deletes its files unless the table is external.
  virtual Status DropPartition(const TableName& name, const std::vector<std::string>& values) = 0;

  /// Tells the catalog that files were added or removed, so that Hive does not answer COUNT(*)
  /// from stale statistics. An unpartitioned table is one partition with no values. Partitions
  /// that do not exist are passed over.
  virtual Status InvalidateStatistics(const TableName& name,
                                      const std::vector<std::vector<std::string>>& values) = 0;
};

}  // namespace inlet
