#include "catalog/embedded/store_catalog.h"

#include <set>

#include "base/text.h"
#include "catalog/names.h"
#include "catalog/normal_form.h"
#include "storage/uri.h"

namespace inlet {
namespace {

bool OwnsFiles(const TableDefinition& table) { return table.hive && !table.is_external; }

}  // namespace

Result<std::vector<std::string>> StoreCatalog::ListDatabases() {
  const MutexLock lock(mutex_);
  return store_->ListDatabases();
}

Result<std::optional<Database>> StoreCatalog::FindDatabase(const std::string& name) {
  const MutexLock lock(mutex_);
  return store_->GetDatabase(FoldCase(name));
}

Status StoreCatalog::CreateDatabase(const Database& database) {
  ARROW_RETURN_NOT_OK(CheckObjectName("database", database.name));
  Database created = database;
  created.name = FoldCase(database.name);
  ARROW_ASSIGN_OR_RAISE(created.location,
                        LocationOr(database.location, DefaultDatabaseLocation(created.name)));
  const MutexLock lock(mutex_);
  ARROW_RETURN_NOT_OK(store_->PrepareToKeep());
  return store_->Transact([&]() REQUIRES(mutex_) {
    ARROW_ASSIGN_OR_RAISE(const auto old, store_->GetDatabase(created.name));
    return old ? DatabaseExists(created.name) : store_->PutDatabase(created);
  });
}

Status StoreCatalog::AlterDatabase(const Database& database) {
  const MutexLock lock(mutex_);
  ARROW_RETURN_NOT_OK(store_->PrepareToKeep());
  return store_->Transact([&]() REQUIRES(mutex_) {
    ARROW_ASSIGN_OR_RAISE(const Database old, RequireDatabase(database.name));
    Database changed = database;
    changed.name = old.name;
    ARROW_ASSIGN_OR_RAISE(changed.location, LocationOr(database.location, old.location));
    return store_->PutDatabase(changed);
  });
}

Status StoreCatalog::DropDatabase(const std::string& name) {
  const MutexLock lock(mutex_);
  ARROW_ASSIGN_OR_RAISE(const Database database, RequireDatabase(name));
  if (database.name == FoldCase(default_database())) return DefaultDatabaseStays(database.name);
  if (files_) {
    ARROW_ASSIGN_OR_RAISE(const auto tables, store_->ListTables(database.name));
    for (const std::string& table : tables) {
      ARROW_ASSIGN_OR_RAISE(const Stored stored, RequireTable({database.name, table}));
      ARROW_RETURN_NOT_OK(DeleteFiles(stored));
    }
  }
  if (files_ && !database.location.empty()) {
    // What is left belongs to external tables, or to someone else.
    ARROW_ASSIGN_OR_RAISE(const auto rest, files_->List(database.location));
    if (rest.empty()) ARROW_RETURN_NOT_OK(DeleteDirectory(database.location));
  }
  return store_->Transact([&]() REQUIRES(mutex_) { return store_->EraseDatabase(database.name); });
}

Result<std::vector<std::string>> StoreCatalog::ListTables(const std::string& database) {
  const MutexLock lock(mutex_);
  ARROW_ASSIGN_OR_RAISE(const Database found, RequireDatabase(database));
  return store_->ListTables(found.name);
}

Result<std::optional<TableDefinition>> StoreCatalog::FindTable(const TableName& name) {
  const MutexLock lock(mutex_);
  ARROW_ASSIGN_OR_RAISE(auto stored, Lookup(name));
  if (!stored) return std::nullopt;
  return std::optional(std::move(stored->table));
}

Status StoreCatalog::CreateTable(const TableName& name, const TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(TableDefinition created, NormalizeTable(table));
  const MutexLock lock(mutex_);
  if (created.hive) ARROW_RETURN_NOT_OK(store_->PrepareToKeep());
  return store_->Transact([&]() REQUIRES(mutex_) {
    ARROW_ASSIGN_OR_RAISE(const TableName key, ClaimName(name, created));
    if (created.hive) {
      std::string& location = created.hive->location;
      ARROW_ASSIGN_OR_RAISE(location, LocationOr(location, DefaultLocationOf(key)));
      if (files_) ARROW_RETURN_NOT_OK(files_->MakeDirectory(location));
    }
    return store_->PutTable(key, created);
  });
}

Status StoreCatalog::AlterTable(const TableName& name, const TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(TableDefinition changed, NormalizeTable(table));
  const MutexLock lock(mutex_);
  return store_->Transact([&]() REQUIRES(mutex_) {
    ARROW_ASSIGN_OR_RAISE(const Stored old, RequireTable(name));
    ARROW_RETURN_NOT_OK(CheckAlteration(old.name, old.table, changed));
    ARROW_RETURN_NOT_OK(CheckChange(old.name, old.table, changed));
    if (changed.hive) {
      std::string& location = changed.hive->location;
      ARROW_ASSIGN_OR_RAISE(location, LocationOr(location, old.table.hive->location));
    }
    return store_->PutTable(old.name, changed);
  });
}

Status StoreCatalog::RenameTable(const TableName& name, const TableName& new_name) {
  const MutexLock lock(mutex_);
  return store_->Transact([&]() REQUIRES(mutex_) {
    ARROW_ASSIGN_OR_RAISE(const Stored old, RequireTable(name));
    ARROW_ASSIGN_OR_RAISE(const TableName key, ClaimName(new_name, old.table));
    return Rename(old, key);
  });
}

Status StoreCatalog::Rename(const Stored& old, const TableName& new_name) {
  TableDefinition table = old.table;
  ARROW_ASSIGN_OR_RAISE(std::vector<Partition> partitions, store_->ListPartitions(old.name));
  if (OwnsFiles(table) && table.hive->location == DefaultLocationOf(old.name).ValueOr("")) {
    const std::string& from = old.table.hive->location;
    ARROW_ASSIGN_OR_RAISE(table.hive->location, DefaultLocationOf(new_name));
    // Repeatable, so after a crash the same statement finishes the work.
    if (files_) ARROW_RETURN_NOT_OK(files_->Move(from, table.hive->location));
    for (Partition& partition : partitions) {
      std::string& location = partition.storage.location;
      if (IsWithin(location, from)) location.replace(0, from.size(), table.hive->location);
    }
  }
  ARROW_RETURN_NOT_OK(store_->PutTable(new_name, table));
  for (const Partition& partition : partitions) {
    ARROW_RETURN_NOT_OK(store_->PutPartition(new_name, partition));
  }
  return store_->EraseTable(old.name);
}

Status StoreCatalog::DropTable(const TableName& name) {
  const MutexLock lock(mutex_);
  ARROW_ASSIGN_OR_RAISE(const Stored stored, RequireTable(name));
  // Files first: if a crash left them, the next table of this name would take them as its own.
  ARROW_RETURN_NOT_OK(DeleteFiles(stored));
  return store_->Transact([&]() REQUIRES(mutex_) { return store_->EraseTable(stored.name); });
}

Result<std::vector<Partition>> StoreCatalog::ListPartitions(const TableName& name) {
  const MutexLock lock(mutex_);
  ARROW_ASSIGN_OR_RAISE(const Stored stored, RequireTable(name));
  return store_->ListPartitions(stored.name);
}

Result<std::vector<Partition>> StoreCatalog::FindPartitions(const TableName& name,
                                                            const std::vector<Values>& values) {
  const MutexLock lock(mutex_);
  ARROW_ASSIGN_OR_RAISE(const Stored stored, RequireTable(name));
  return store_->GetPartitions(stored.name, values);
}

Status StoreCatalog::AddPartitions(const TableName& name,
                                   const std::vector<Partition>& partitions) {
  const MutexLock lock(mutex_);
  return store_->Transact([&]() REQUIRES(mutex_) {
    ARROW_ASSIGN_OR_RAISE(const Stored stored, RequireTable(name));
    std::map<Values, Partition> added;
    std::vector<Values> values;
    for (const Partition& given : partitions) {
      ARROW_ASSIGN_OR_RAISE(Partition partition, CompletePartition(stored.name, stored.table, given,
                                                                   default_partition_name()));
      std::string& location = partition.storage.location;
      ARROW_ASSIGN_OR_RAISE(location, LocationOr(given.storage.location, location));
      values.push_back(partition.values);
      added.emplace(values.back(), std::move(partition));
    }
    ARROW_ASSIGN_OR_RAISE(const auto existing, store_->GetPartitions(stored.name, values));
    for (const Partition& partition : existing) added.erase(partition.values);
    for (const auto& [key, partition] : added) {
      if (files_) ARROW_RETURN_NOT_OK(files_->MakeDirectory(partition.storage.location));
      ARROW_RETURN_NOT_OK(store_->PutPartition(stored.name, partition));
    }
    return Status::OK();
  });
}

Status StoreCatalog::DropPartition(const TableName& name, const Values& values) {
  const MutexLock lock(mutex_);
  ARROW_ASSIGN_OR_RAISE(const Stored stored, RequireTable(name));
  ARROW_ASSIGN_OR_RAISE(const auto found, store_->GetPartitions(stored.name, {values}));
  if (found.empty()) return NoSuchPartition(stored.name, values);
  if (OwnsFiles(stored.table)) ARROW_RETURN_NOT_OK(DeleteDirectory(found[0].storage.location));
  return store_->Transact(
      [&]() REQUIRES(mutex_) { return store_->ErasePartition(stored.name, values); });
}

std::string StoreCatalog::FoldCase(const std::string& name) const {
  return ignores_case() ? ToLower(name) : name;
}

Result<Database> StoreCatalog::RequireDatabase(const std::string& name) {
  ARROW_ASSIGN_OR_RAISE(auto database, store_->GetDatabase(FoldCase(name)));
  if (!database) return NoSuchDatabase(name);
  return std::move(*database);
}

Result<std::optional<StoreCatalog::Stored>> StoreCatalog::Lookup(const TableName& name) {
  TableName key{FoldCase(name.database), FoldCase(name.table)};
  ARROW_ASSIGN_OR_RAISE(auto table, store_->GetTable(key));
  if (!table && key.table != ToLower(key.table)) {
    key.table = ToLower(key.table);
    ARROW_ASSIGN_OR_RAISE(table, store_->GetTable(key));
    if (table && !table->hive) table.reset();
  }
  if (!table) return std::nullopt;
  return std::optional(Stored{std::move(key), std::move(*table)});
}

Result<StoreCatalog::Stored> StoreCatalog::RequireTable(const TableName& name) {
  ARROW_ASSIGN_OR_RAISE(auto stored, Lookup(name));
  if (!stored) return NoSuchTable(name);
  return std::move(*stored);
}

Result<TableName> StoreCatalog::ClaimName(const TableName& name, const TableDefinition& table) {
  const bool is_directory_name = table.hive || ignores_case();
  if (is_directory_name) ARROW_RETURN_NOT_OK(CheckObjectName("table", name.table));
  ARROW_ASSIGN_OR_RAISE(const Database database, RequireDatabase(name.database));
  TableName key{database.name, is_directory_name ? ToLower(name.table) : name.table};
  for (const TableName& spelling : std::set{key, name}) {
    ARROW_ASSIGN_OR_RAISE(const auto old, Lookup(spelling));
    if (old) return TableExists(old->name);
  }
  return key;
}

Result<std::string> StoreCatalog::DefaultLocationOf(const TableName& name) {
  ARROW_ASSIGN_OR_RAISE(const Database database, RequireDatabase(name.database));
  return DefaultTableLocation(database, name.table);
}

Result<std::string> StoreCatalog::LocationOr(const std::string& written,
                                             const Result<std::string>& otherwise) {
  return written.empty() ? otherwise : ResolveLocation(written);
}

Status StoreCatalog::DeleteFiles(const Stored& stored) {
  if (!files_ || !OwnsFiles(stored.table)) return Status::OK();
  const std::string& location = stored.table.hive->location;
  ARROW_ASSIGN_OR_RAISE(const auto partitions, store_->ListPartitions(stored.name));
  for (const Partition& partition : partitions) {
    if (IsWithin(partition.storage.location, location)) continue;
    ARROW_RETURN_NOT_OK(DeleteDirectory(partition.storage.location));
  }
  return DeleteDirectory(location);
}

Status StoreCatalog::DeleteDirectory(const std::string& uri) {
  if (!files_) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const Database first, RequireDatabase(default_database()));
  if (IsWithin(first.location, uri)) {
    return Error(
        "refusing to delete '{}', which holds other tables; to drop only the definition, first "
        "ALTER TABLE ... SET ('EXTERNAL' = 'TRUE')",
        uri);
  }
  ARROW_RETURN_NOT_OK(files_->Delete(uri));
  return files_->SyncDirectory(ParentUri(uri));
}

}  // namespace inlet
