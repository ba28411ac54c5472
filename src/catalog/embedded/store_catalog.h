#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "catalog/embedded/store.h"
#include "storage/storage.h"

namespace inlet {

/// A StoreCatalog does to a store's records, and to tables' files, what a metastore does to its
/// own. A subclass says where things go by default.
class StoreCatalog : public Catalog {
 public:
  using Values = std::vector<std::string>;

  Result<std::vector<std::string>> ListDatabases() override;
  Result<std::optional<Database>> FindDatabase(const std::string& name) override;
  Status CreateDatabase(const Database& database) override;
  Status AlterDatabase(const Database& database) override;
  Status DropDatabase(const std::string& name) override;

  Result<std::vector<std::string>> ListTables(const std::string& database) override;
  Result<std::optional<TableDefinition>> FindTable(const TableName& name) override;
  Status CreateTable(const TableName& name, const TableDefinition& table) override;
  Status AlterTable(const TableName& name, const TableDefinition& table) override;
  Status RenameTable(const TableName& name, const TableName& new_name) override;
  Status DropTable(const TableName& name) override;

  Result<std::vector<Partition>> ListPartitions(const TableName& name) override;
  Result<std::vector<Partition>> FindPartitions(const TableName& name,
                                                const std::vector<Values>& values) override;
  Status AddPartitions(const TableName& name, const std::vector<Partition>& partitions) override;
  Status DropPartition(const TableName& name, const Values& values) override;
  /// A StoreCatalog keeps no statistics.
  Status InvalidateStatistics(const TableName&, const std::vector<Values>&) override {
    return Status::OK();
  }

 protected:
  /// With no `files`, only records change.
  StoreCatalog(std::unique_ptr<CatalogStore> store, std::shared_ptr<Storage> files)
      : store_(std::move(store)), files_(std::move(files)) {}

 private:
  struct Stored {
    TableName name;
    TableDefinition table;
  };

  std::string FoldCase(const std::string& name) const;
  Result<Database> RequireDatabase(const std::string& name) REQUIRES(mutex_);
  Result<std::optional<Stored>> Lookup(const TableName& name) REQUIRES(mutex_);
  Result<Stored> RequireTable(const TableName& name) REQUIRES(mutex_);
  /// Returns the name under which `table` would be kept, if that is free.
  Result<TableName> ClaimName(const TableName& name, const TableDefinition& table) REQUIRES(mutex_);
  Result<std::string> DefaultLocationOf(const TableName& name) REQUIRES(mutex_);
  Result<std::string> LocationOr(const std::string& written, const Result<std::string>& otherwise);
  Status Rename(const Stored& old, const TableName& new_name) REQUIRES(mutex_);
  Status DeleteFiles(const Stored& stored) REQUIRES(mutex_);
  Status DeleteDirectory(const std::string& uri) REQUIRES(mutex_);

  Mutex mutex_;
  const std::unique_ptr<CatalogStore> store_ ABSL_PT_GUARDED_BY(mutex_);
  const std::shared_ptr<Storage> files_;
};

}  // namespace inlet
