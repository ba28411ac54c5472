#include "connectors/hudi/catalog/hms_catalog.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/metastore/metastore_calls.h"
#include "catalog/metastore/metastore_catalog.h"
#include "catalog/names.h"
#include "catalog/normal_form.h"
#include "connectors/hudi/catalog/hms_table.h"
#include "connectors/hudi/sync/hive_record.h"
#include "connectors/hudi/table/options.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

class HmsCatalog : public Catalog {
 public:
  using Values = std::vector<std::string>;

  HmsCatalog(HmsCatalogSettings settings, std::shared_ptr<Storage> storage)
      : settings_(std::move(settings)),
        storage_(std::move(storage)),
        hive_(MakeMetastoreCatalog(settings_.site, settings_.default_database, storage_)),
        calls_(settings_.site) {}

  std::string default_database() const override { return hive_->default_database(); }
  std::string default_partition_name() const override { return hive_->default_partition_name(); }
  bool ignores_case() const override { return true; }
  const HiveSite* metastore() const override { return hive_->metastore(); }

  Result<std::string> ResolveLocation(const std::string& path_or_uri) override {
    return hive_->ResolveLocation(path_or_uri);
  }
  Result<std::string> DefaultDatabaseLocation(const std::string& name) override {
    if (settings_.path.empty()) return hive_->DefaultDatabaseLocation(name);
    return JoinUri(settings_.path, ToLower(name));
  }
  Result<std::string> DefaultTableLocation(const Database& database,
                                           const std::string& table) override {
    return hive_->DefaultTableLocation(database, table);
  }

  Result<TableDefinition> CompleteTable(const Database& database, const std::string& name,
                                        TableDefinition table) override {
    // Hudi keeps the case of the name in the path.
    ARROW_ASSIGN_OR_RAISE(table, CompleteHudiTable({database.name, name}, std::move(table),
                                                   JoinUri(database.location, name), storage_));
    AddHmsOptions(table);
    return table;
  }

  Status CheckChange(const TableName& name, const TableDefinition& from,
                     const TableDefinition& to) override {
    return CheckHudiChange(name, from, to);
  }

  Result<std::vector<std::string>> ListDatabases() override {
    ARROW_ASSIGN_OR_RAISE(std::vector<std::string> names, hive_->ListDatabases());
    const auto place = std::ranges::lower_bound(names, default_database());
    if (place == names.end() || *place != default_database())
      names.insert(place, default_database());
    return names;
  }

  Result<std::optional<Database>> FindDatabase(const std::string& name) override {
    ARROW_ASSIGN_OR_RAISE(auto database, hive_->FindDatabase(name));
    if (database || ToLower(name) != default_database()) return database;
    ARROW_ASSIGN_OR_RAISE(const std::string location, DefaultDatabaseLocation(name));
    return std::optional(Database{.name = default_database(), .location = location});
  }

  Status CreateDatabase(const Database& database) override {
    Database placed = database;
    if (placed.location.empty() && !settings_.path.empty()) {
      ARROW_ASSIGN_OR_RAISE(placed.location, DefaultDatabaseLocation(database.name));
    }
    return hive_->CreateDatabase(placed);
  }

  Status AlterDatabase(const Database& database) override {
    ARROW_RETURN_NOT_OK(CreateIfPending(database.name));
    return hive_->AlterDatabase(database);
  }

  Status DropDatabase(const std::string& name) override {
    if (ToLower(name) == default_database()) return DefaultDatabaseStays(name);
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> tables, ListTables(name));
    for (const std::string& table : tables) ARROW_RETURN_NOT_OK(SpareChosenPath({name, table}));
    return hive_->DropDatabase(name);
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    ARROW_ASSIGN_OR_RAISE(const bool is_pending, IsPending(database));
    if (is_pending) return std::vector<std::string>();
    return hive_->ListTables(database);
  }

  Result<std::optional<TableDefinition>> FindTable(const TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(const auto record, FindRecord(name));
    if (!record) return std::nullopt;
    if (!IsHudiRecord(*record)) return hive_->FindTable(name);
    Result<TableDefinition> table = DecodeHmsTable(*record, *storage_);
    ARROW_RETURN_NOT_OK(
        WithContext(table.status(), fmt::format("cannot read table '{}'", name.ToString())));
    return std::optional(table.MoveValueUnsafe());
  }

  Status CreateTable(const TableName& name, const TableDefinition& table) override {
    ARROW_ASSIGN_OR_RAISE(const TableOnDisk foreseen, PredictTable(name, table, storage_));
    ARROW_ASSIGN_OR_RAISE(const std::string path, table.options.Get(option::kPath));
    ARROW_ASSIGN_OR_RAISE(const bool is_own, IsDefaultPath(name, path));
    hms::Table record = NewHiveRecord(Lowered(name), path, settings_.is_external || !is_own);
    ARROW_RETURN_NOT_OK(EncodeHmsTable(table, foreseen, {}, record));
    ARROW_RETURN_NOT_OK(CreateIfPending(name.database));
    // After a crash between the two, the first write creates the files.
    ARROW_RETURN_NOT_OK(calls_.CreateTable(record));
    return hudi::CreateTable(storage_.get(), path, foreseen.config).status();
  }

  Status AlterTable(const TableName& name, const TableDefinition& table) override {
    ARROW_ASSIGN_OR_RAISE(const auto stored, FindRecord(name));
    if (!stored) return NoSuchTable(name);
    if (!IsHudiRecord(*stored)) return Error("'{}' is not a Hudi table", name.ToString());
    ARROW_ASSIGN_OR_RAISE(const TableDefinition old, DecodeHmsTable(*stored, *storage_));
    ARROW_RETURN_NOT_OK(CheckChange(name, old, table));
    ARROW_ASSIGN_OR_RAISE(const TableOnDisk foreseen, PredictTable(name, table, storage_));
    hms::Table record = *stored;
    ARROW_RETURN_NOT_OK(EncodeHmsTable(table, foreseen, old.options, record));
    const bool cascade = !record.partitionKeys.empty() && record.sd.cols != stored->sd.cols;
    return calls_.AlterTable(Lowered(name), record, cascade);
  }

  Status RenameTable(const TableName& name, const TableName& new_name) override {
    ARROW_ASSIGN_OR_RAISE(const auto record, FindRecord(name));
    return record && IsHudiRecord(*record) ? NoRenaming(name) : hive_->RenameTable(name, new_name);
  }

  Status DropTable(const TableName& name) override {
    ARROW_RETURN_NOT_OK(SpareChosenPath(name));
    return hive_->DropTable(name);
  }

  Result<std::vector<Partition>> ListPartitions(const TableName& name) override {
    return hive_->ListPartitions(name);
  }
  Result<std::vector<Partition>> FindPartitions(const TableName& name,
                                                const std::vector<Values>& values) override {
    return hive_->FindPartitions(name, values);
  }
  Status AddPartitions(const TableName& name, const std::vector<Partition>& partitions) override {
    return hive_->AddPartitions(name, partitions);
  }
  Status DropPartition(const TableName& name, const Values& values) override {
    return hive_->DropPartition(name, values);
  }
  Status InvalidateStatistics(const TableName& name, const std::vector<Values>& values) override {
    return hive_->InvalidateStatistics(name, values);
  }

 private:
  static TableName Lowered(const TableName& name) {
    return {ToLower(name.database), ToLower(name.table)};
  }

  Result<std::optional<hms::Table>> FindRecord(const TableName& name) {
    if (name.table.empty() || !CheckObjectName("database", name.database).ok()) return std::nullopt;
    return calls_.GetTable(Lowered(name));
  }

  Result<bool> IsDefaultPath(const TableName& name, const std::string& path) {
    ARROW_ASSIGN_OR_RAISE(const auto database, FindDatabase(name.database));
    if (!database) return false;
    ARROW_ASSIGN_OR_RAISE(const std::string usual,
                          storage_->Resolve(JoinUri(database->location, name.table)));
    ARROW_ASSIGN_OR_RAISE(const std::string given, storage_->Resolve(path));
    return EqualsIgnoreCase(usual, given);
  }

  // Flink makes a managed table even at a 'path' of the user's, whose files a drop would delete.
  Status SpareChosenPath(const TableName& name) {
    ARROW_ASSIGN_OR_RAISE(std::optional<hms::Table> record, FindRecord(name));
    if (!record || !IsHudiRecord(*record) || record->tableType != "MANAGED_TABLE")
      return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const bool is_own, IsDefaultPath(name, record->sd.location));
    if (is_own) return Status::OK();
    record->tableType = "EXTERNAL_TABLE";
    record->parameters["EXTERNAL"] = "TRUE";
    return calls_.AlterTable(Lowered(name), *record, /*cascade=*/false);
  }

  // Whether it is the default database, and the metastore does not have it yet.
  Result<bool> IsPending(const std::string& database) {
    if (ToLower(database) != default_database()) return false;
    ARROW_ASSIGN_OR_RAISE(const auto found, hive_->FindDatabase(database));
    return !found;
  }

  Status CreateIfPending(const std::string& database) {
    ARROW_ASSIGN_OR_RAISE(const bool is_pending, IsPending(database));
    if (!is_pending) return Status::OK();
    const Status created = CreateDatabase({.name = database});
    return created.ok() || IsPending(database).ValueOr(true) ? created : Status::OK();
  }

  const HmsCatalogSettings settings_;
  const std::shared_ptr<Storage> storage_;
  const std::shared_ptr<Catalog> hive_;
  MetastoreCalls calls_;
};

}  // namespace

std::shared_ptr<Catalog> MakeHmsCatalog(HmsCatalogSettings settings,
                                        std::shared_ptr<Storage> storage) {
  return std::make_shared<HmsCatalog>(std::move(settings), std::move(storage));
}

}  // namespace inlet::hudi
