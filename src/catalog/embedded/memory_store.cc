#include <map>
#include <set>

#include "base/text.h"
#include "catalog/embedded/store.h"

namespace inlet {
namespace {

/// What was put, or nothing for what was erased.
template <typename Key, typename Value>
using Changes = std::map<Key, std::optional<Value>>;

template <typename Value>
std::vector<std::string> Apply(const Changes<std::string, Value>& changes,
                               const std::vector<std::string>& base) {
  std::set<std::string> names(base.begin(), base.end());
  for (const auto& [name, value] : changes) {
    if (value) {
      names.insert(name);
    } else {
      names.erase(name);
    }
  }
  return {names.begin(), names.end()};
}

class MemoryStore : public CatalogStore {
 public:
  explicit MemoryStore(std::shared_ptr<Catalog> base) : base_(std::move(base)) {}

  Result<std::vector<std::string>> ListDatabases() override {
    if (!base_) return Apply(databases_, {});
    ARROW_ASSIGN_OR_RAISE(const auto names, base_->ListDatabases());
    return Apply(databases_, names);
  }

  Result<std::optional<Database>> GetDatabase(const std::string& name) override {
    if (const auto found = databases_.find(name); found != databases_.end()) return found->second;
    if (!base_) return std::nullopt;
    return base_->FindDatabase(name);
  }

  Status PutDatabase(const Database& database) override {
    ARROW_ASSIGN_OR_RAISE(const auto old, GetDatabase(database.name));
    if (!old) detached_databases_.insert(database.name);
    databases_[database.name] = database;
    return Status::OK();
  }

  Status EraseDatabase(const std::string& name) override {
    databases_[name].reset();
    detached_databases_.insert(name);
    tables_.erase(name);
    std::erase_if(partitions_, [&](const auto& entry) { return entry.first.database == name; });
    return Status::OK();
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    if (!ReadsThrough(database)) return Apply(tables_[database], {});
    ARROW_ASSIGN_OR_RAISE(const auto names, base_->ListTables(database));
    return Apply(tables_[database], names);
  }

  Result<std::optional<TableDefinition>> GetTable(const TableName& name) override {
    const auto& changes = tables_[name.database];
    if (const auto found = changes.find(name.table); found != changes.end()) return found->second;
    if (!ReadsThrough(name.database)) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(auto table, base_->FindTable(name));
    // The base finds a Hive table by any spelling, but its exact name is in lower case.
    if (table && table->hive && name.table != ToLower(name.table)) return std::nullopt;
    return table;
  }

  Status PutTable(const TableName& name, const TableDefinition& table) override {
    ARROW_ASSIGN_OR_RAISE(const auto old, GetTable(name));
    if (!old) detached_tables_.insert(name);
    tables_[name.database][name.table] = table;
    return Status::OK();
  }

  Status EraseTable(const TableName& name) override {
    tables_[name.database][name.table].reset();
    detached_tables_.insert(name);
    partitions_.erase(name);
    return Status::OK();
  }

  Result<std::vector<Partition>> ListPartitions(const TableName& name) override {
    Changes<Values, Partition> all = partitions_[name];
    if (ReadsThrough(name)) {
      ARROW_ASSIGN_OR_RAISE(const auto stored, base_->ListPartitions(name));
      for (const Partition& partition : stored) all.emplace(partition.values, partition);
    }
    return Present(std::move(all));
  }

  Result<std::vector<Partition>> GetPartitions(const TableName& name,
                                               const std::vector<Values>& values) override {
    const auto& changes = partitions_[name];
    Changes<Values, Partition> wanted;
    for (const Values& key : values) {
      if (const auto found = changes.find(key); found != changes.end()) wanted.insert(*found);
    }
    if (ReadsThrough(name)) {
      ARROW_ASSIGN_OR_RAISE(const auto stored, base_->FindPartitions(name, values));
      for (const Partition& partition : stored) wanted.emplace(partition.values, partition);
    }
    return Present(std::move(wanted));
  }

  Status PutPartition(const TableName& name, const Partition& partition) override {
    partitions_[name][partition.values] = partition;
    return Status::OK();
  }

  Status ErasePartition(const TableName& name, const Values& values) override {
    partitions_[name][values].reset();
    return Status::OK();
  }

 private:
  static std::vector<Partition> Present(Changes<Values, Partition> changes) {
    std::vector<Partition> partitions;
    for (auto& [values, partition] : changes) {
      if (partition) partitions.push_back(std::move(*partition));
    }
    return partitions;
  }

  bool ReadsThrough(const std::string& database) const {
    return base_ && !detached_databases_.contains(database);
  }
  bool ReadsThrough(const TableName& name) const {
    return ReadsThrough(name.database) && !detached_tables_.contains(name);
  }

  const std::shared_ptr<Catalog> base_;
  Changes<std::string, Database> databases_;
  std::map<std::string, Changes<std::string, TableDefinition>> tables_;
  std::map<TableName, Changes<Values, Partition>> partitions_;
  // Created or dropped here, so that what the base has under that name is not theirs.
  std::set<std::string> detached_databases_;
  std::set<TableName> detached_tables_;
};

}  // namespace

std::unique_ptr<CatalogStore> MakeMemoryStore(std::shared_ptr<Catalog> base) {
  return std::make_unique<MemoryStore>(std::move(base));
}

}  // namespace inlet
