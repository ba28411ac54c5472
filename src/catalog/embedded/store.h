#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace inlet {

/// A CatalogStore holds a catalog's records by their exact names. It checks nothing and touches no
/// table's files. It is not thread-safe. Lists are sorted.
class CatalogStore {
 public:
  using Values = std::vector<std::string>;

  virtual ~CatalogStore() = default;

  /// Creates the store on disk. Call it before a Transact that may put the first durable record.
  virtual Status PrepareToKeep() { return Status::OK(); }
  /// Runs `change` with no other writer at work. Durable records change all at once.
  virtual Status Transact(const std::function<Status()>& change) { return change(); }

  virtual Result<std::vector<std::string>> ListDatabases() = 0;
  virtual Result<std::optional<Database>> GetDatabase(const std::string& name) = 0;
  virtual Status PutDatabase(const Database& database) = 0;
  /// Erases the database and its tables.
  virtual Status EraseDatabase(const std::string& name) = 0;

  virtual Result<std::vector<std::string>> ListTables(const std::string& database) = 0;
  virtual Result<std::optional<TableDefinition>> GetTable(const TableName& name) = 0;
  /// A table that was there keeps its partitions.
  virtual Status PutTable(const TableName& name, const TableDefinition& table) = 0;
  /// Erases the table and its partitions.
  virtual Status EraseTable(const TableName& name) = 0;

  virtual Result<std::vector<Partition>> ListPartitions(const TableName& name) = 0;
  /// Returns those of the partitions that exist.
  virtual Result<std::vector<Partition>> GetPartitions(const TableName& name,
                                                       const std::vector<Values>& values) = 0;
  virtual Status PutPartition(const TableName& name, const Partition& partition) = 0;
  virtual Status ErasePartition(const TableName& name, const Values& values) = 0;
};

/// Returns a store that keeps changes in memory, over what `base` holds, if there is one. `base` is
/// only read.
std::unique_ptr<CatalogStore> MakeMemoryStore(std::shared_ptr<Catalog> base = nullptr);

/// Returns a store that keeps `catalog.db` in the directory `home`, a normalised URI, and creates
/// neither before PrepareToKeep. It always holds `first`. Tables other than Hive's stay in memory.
std::unique_ptr<CatalogStore> MakeSqliteStore(const std::string& home, Database first);

}  // namespace inlet
