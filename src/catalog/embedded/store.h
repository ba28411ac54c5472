#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace inlet {

/// A catalog's records by their exact names. It checks nothing and touches no table's files.
/// One thread at a time. Lists are sorted.
class CatalogStore {
 public:
  using Values = std::vector<std::string>;

  virtual ~CatalogStore() = default;

  /// Comes before a Transact that may put the first record that outlives the run.
  virtual Status PrepareToKeep() { return Status::OK(); }
  /// Runs `change` with no other writer at work. Records that outlive the run change all at once.
  virtual Status Transact(const std::function<Status()>& change) { return change(); }

  virtual Result<std::vector<std::string>> ListDatabases() = 0;
  virtual Result<std::optional<Database>> GetDatabase(const std::string& name) = 0;
  virtual Status PutDatabase(const Database& database) = 0;
  /// With its tables.
  virtual Status EraseDatabase(const std::string& name) = 0;

  virtual Result<std::vector<std::string>> ListTables(const std::string& database) = 0;
  virtual Result<std::optional<TableDefinition>> GetTable(const TableName& name) = 0;
  /// A table that was there keeps its partitions.
  virtual Status PutTable(const TableName& name, const TableDefinition& table) = 0;
  /// With its partitions.
  virtual Status EraseTable(const TableName& name) = 0;

  virtual Result<std::vector<Partition>> ListPartitions(const TableName& name) = 0;
  /// Those that exist.
  virtual Result<std::vector<Partition>> GetPartitions(const TableName& name,
                                                       const std::vector<Values>& values) = 0;
  virtual Status PutPartition(const TableName& name, const Partition& partition) = 0;
  virtual Status ErasePartition(const TableName& name, const Values& values) = 0;
};

/// Keeps changes in memory, over what `base` holds, if there is one. `base` is only read.
std::unique_ptr<CatalogStore> MakeMemoryStore(std::shared_ptr<Catalog> base = nullptr);

/// Keeps `catalog.db` in the directory `home`, a normalised URI, and creates neither before
/// PrepareToKeep. It always holds `first`. Tables other than Hive's stay in memory.
std::unique_ptr<CatalogStore> MakeSqliteStore(const std::string& home, Database first);

}  // namespace inlet
