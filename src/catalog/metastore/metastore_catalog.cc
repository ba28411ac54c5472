#include "catalog/metastore/metastore_catalog.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "catalog/metastore/metastore_calls.h"
#include "catalog/metastore/table_codec.h"
#include "catalog/names.h"
#include "catalog/normal_form.h"
#include "catalog/partition_listing.h"
#include "storage/hadoop_user.h"
#include "storage/partition_path.h"
#include "storage/uri.h"

namespace inlet {
namespace {

using Values = std::vector<std::string>;

constexpr int kUserPrincipal = 1;

TableName FoldCase(const TableName& name) { return {ToLower(name.database), ToLower(name.table)}; }
TableName NameOf(const hms::Table& table) { return {table.dbName, table.tableName}; }

std::vector<std::string> PartitionNames(const hms::Table& table,
                                        const std::vector<Values>& values) {
  std::vector<std::string> keys;
  for (const hms::FieldSchema& key : table.partitionKeys) keys.push_back(key.name);
  std::set<std::string> names;
  for (const Values& one : values) {
    if (!keys.empty() && one.size() == keys.size()) names.insert(PartitionPath(keys, one));
  }
  return {names.begin(), names.end()};
}

// `location` in the server's spelling, if it is under `stored`, which Inlet knows as `known`.
std::string Respell(std::string location, const std::string& known, const std::string& stored) {
  if (location == known) return stored;
  if (!IsWithin(location, known)) return location;
  return JoinUri(stored, location.substr(known.size() + (known.ends_with('/') ? 0 : 1)));
}

// An alter call replaces the whole object, and so could undo what another client has just changed.
// It is worth that only for statistics that answer a query. The server adds sizes by itself.
bool EraseRowCounts(hms::Parameters& parameters) {
  const auto counts_rows = [](const auto& entry) {
    return entry.first == "COLUMN_STATS_ACCURATE" ||
           entry.first.starts_with("spark.sql.statistics.") ||
           (entry.first == "numRows" && entry.second != "-1");
  };
  return std::ranges::any_of(parameters, counts_rows) && EraseStatistics(parameters);
}

class MetastoreCatalog : public Catalog, public NamesPartitions {
 public:
  MetastoreCatalog(HiveSite site, const std::string& database, std::shared_ptr<Storage> storage)
      : site_(std::move(site)),
        default_database_(ToLower(database)),
        storage_(std::move(storage)),
        calls_(site_) {}

  std::string default_database() const override { return default_database_; }
  std::string default_partition_name() const override { return site_.default_partition_name; }
  bool ignores_case() const override { return true; }
  const HiveSite* metastore() const override { return &site_; }

  Result<std::string> ResolveLocation(const std::string& path_or_uri) override {
    const UriParts parts = SplitUri(path_or_uri);
    const bool is_bare_hdfs = parts.scheme == "hdfs" && parts.authority.empty();
    if (!parts.scheme.empty() && !is_bare_hdfs) return storage_->Resolve(path_or_uri);
    // The server does not tell its default file system, but its first database is on it.
    ARROW_ASSIGN_OR_RAISE(const hms::Database first, RequireDatabase("default"));
    const UriParts origin = SplitUri(first.locationUri);
    if (origin.authority.empty() || (is_bare_hdfs && origin.scheme != "hdfs")) {
      return storage_->Resolve(path_or_uri);
    }
    if (!parts.path.starts_with('/')) {
      return Error("the location '{}' is relative; write it in full", Excerpt(path_or_uri));
    }
    return storage_->Resolve(fmt::format("{}://{}{}", origin.scheme, origin.authority, parts.path));
  }

  Result<std::string> DefaultDatabaseLocation(const std::string& name) override {
    ARROW_ASSIGN_OR_RAISE(const hms::Database first, RequireDatabase("default"));
    const std::string& warehouse = site_.warehouse.empty() ? first.locationUri : site_.warehouse;
    return ResolveLocation(JoinUri(warehouse, ToLower(name) + ".db"));
  }

  Result<std::string> DefaultTableLocation(const Database& database,
                                           const std::string& table) override {
    return JoinUri(database.location, ToLower(table));
  }

  Result<std::vector<std::string>> ListDatabases() override { return calls_.ListDatabases(); }

  Result<std::optional<Database>> FindDatabase(const std::string& name) override {
    ARROW_ASSIGN_OR_RAISE(const auto stored, GetDatabase(name));
    if (!stored) return std::nullopt;
    return std::optional(Database{.name = stored->name,
                                  .comment = stored->description,
                                  .location = Known(stored->locationUri),
                                  .properties = stored->parameters});
  }

  Status CreateDatabase(const Database& database) override {
    ARROW_RETURN_NOT_OK(CheckObjectName("database", database.name));
    hms::Database stored;
    stored.name = ToLower(database.name);
    stored.__set_ownerName(HadoopUser());
    stored.__set_ownerType(kUserPrincipal);
    ARROW_RETURN_NOT_OK(EncodeDatabase(database, stored));
    return calls_.CreateDatabase(stored);
  }

  Status AlterDatabase(const Database& database) override {
    ARROW_ASSIGN_OR_RAISE(hms::Database stored, RequireDatabase(database.name));
    ARROW_RETURN_NOT_OK(EncodeDatabase(database, stored));
    return calls_.AlterDatabase(stored);
  }

  Status DropDatabase(const std::string& name) override {
    ARROW_ASSIGN_OR_RAISE(const hms::Database stored, RequireDatabase(name));
    if (stored.name == default_database_) return DefaultDatabaseStays(stored.name);
    return calls_.DropDatabase(stored.name);
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    ARROW_ASSIGN_OR_RAISE(const hms::Database stored, RequireDatabase(database));
    return calls_.ListTables(stored.name);
  }

  Result<std::optional<TableDefinition>> FindTable(const TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(const auto stored, GetTable(name));
    if (!stored) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(TableDefinition table, Decode(*stored));
    return std::optional(std::move(table));
  }

  Status CreateTable(const TableName& name, const TableDefinition& table) override {
    ARROW_RETURN_NOT_OK(CheckObjectName("table", name.table));
    ARROW_ASSIGN_OR_RAISE(TableDefinition created, NormalizeTable(table));
    ARROW_ASSIGN_OR_RAISE(const hms::Database database, RequireDatabase(name.database));
    hms::Table stored;
    stored.dbName = database.name;
    stored.tableName = ToLower(name.table);
    stored.__set_owner(HadoopUser());
    stored.createTime = static_cast<int32_t>(NowMillis() / 1000);
    if (created.hive) {
      // Always given, since Hive 4 picks another place if the directory exists.
      std::string& location = created.hive->location;
      const std::string usual = JoinUri(database.locationUri, stored.tableName);
      ARROW_ASSIGN_OR_RAISE(location, ToSend(location, usual));
    }
    ARROW_RETURN_NOT_OK(EncodeTable(created, stored));
    return calls_.CreateTable(stored);
  }

  Status AlterTable(const TableName& name, const TableDefinition& table) override {
    ARROW_ASSIGN_OR_RAISE(TableDefinition changed, NormalizeTable(table));
    ARROW_ASSIGN_OR_RAISE(hms::Table stored, RequireTable(name));
    ARROW_ASSIGN_OR_RAISE(const TableDefinition old, Decode(stored));
    ARROW_RETURN_NOT_OK(CheckAlteration(name, old, changed));
    const hms::StorageDescriptor before = stored.sd;
    if (changed.hive) {
      std::string& location = changed.hive->location;
      ARROW_ASSIGN_OR_RAISE(location, ToSend(location, before.location));
      if (location != before.location) EraseStatistics(stored.parameters);
    }
    ARROW_RETURN_NOT_OK(EncodeTable(changed, stored));
    // Hive reads a partition with the partition's own columns, and would hide a new one.
    const bool cascade = !stored.partitionKeys.empty() && stored.sd.cols != before.cols;
    return calls_.AlterTable(NameOf(stored), stored, cascade);
  }

  Status RenameTable(const TableName& name, const TableName& new_name) override {
    ARROW_RETURN_NOT_OK(CheckObjectName("table", new_name.table));
    ARROW_ASSIGN_OR_RAISE(hms::Table stored, RequireTable(name));
    ARROW_ASSIGN_OR_RAISE(const hms::Database database, RequireDatabase(new_name.database));
    ARROW_ASSIGN_OR_RAISE(const auto other, GetTable(new_name));
    if (other) return TableExists(NameOf(*other));
    stored.dbName = database.name;
    stored.tableName = ToLower(new_name.table);
    return calls_.AlterTable(FoldCase(name), stored, /*cascade=*/false);
  }

  Status DropTable(const TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(const hms::Table stored, RequireTable(name));
    return calls_.DropTable(NameOf(stored));
  }

  Result<std::vector<Partition>> ListPartitions(const TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(const hms::Table stored, RequireTable(name));
    if (stored.partitionKeys.empty()) return std::vector<Partition>();
    ARROW_ASSIGN_OR_RAISE(const auto names, calls_.ListPartitionNames(NameOf(stored)));
    return ReadPartitions(stored, names);
  }

  Result<std::vector<Values>> NamePartitions(const TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(const hms::Table stored, RequireTable(name));
    std::vector<Values> partitions;
    if (stored.partitionKeys.empty()) return partitions;
    ARROW_ASSIGN_OR_RAISE(const auto names, calls_.ListPartitionNames(NameOf(stored)));
    for (const std::string& path : names) {
      Values& values = partitions.emplace_back();
      for (const std::string& part : SplitText(path, '/')) {
        values.push_back(UnescapePathName(part.substr(part.find('=') + 1)));
      }
      // FindPartitions asks by name, and would pass over this one in silence.
      if (PartitionNames(stored, {values}) != Values{path}) {
        return Error(
            "partition '{}' of table {} is not named as Hive names partitions; drop it and add it "
            "again",
            Excerpt(path), name.ToString());
      }
    }
    return partitions;
  }

  Result<std::vector<Partition>> FindPartitions(const TableName& name,
                                                const std::vector<Values>& values) override {
    ARROW_ASSIGN_OR_RAISE(const hms::Table stored, RequireTable(name));
    return ReadPartitions(stored, PartitionNames(stored, values));
  }

  Status AddPartitions(const TableName& name, const std::vector<Partition>& partitions) override {
    ARROW_ASSIGN_OR_RAISE(const hms::Table stored, RequireTable(name));
    ARROW_ASSIGN_OR_RAISE(const TableDefinition table, DecodeTable(stored));
    std::set<Values> seen;
    std::vector<hms::Partition> added;
    for (Partition partition : partitions) {
      if (std::string& location = partition.storage.location; !location.empty()) {
        ARROW_ASSIGN_OR_RAISE(location, ToSend(location, stored.sd.location));
      }
      ARROW_ASSIGN_OR_RAISE(partition,
                            CompletePartition(name, table, partition, default_partition_name()));
      if (!seen.insert(partition.values).second) continue;
      hms::Partition& record = added.emplace_back();
      record.dbName = stored.dbName;
      record.tableName = stored.tableName;
      record.values = partition.values;
      record.sd = stored.sd;
      EncodeStorage(partition.storage, record.sd);
    }
    return calls_.AddPartitions(NameOf(stored), added);
  }

  Status DropPartition(const TableName& name, const Values& values) override {
    ARROW_ASSIGN_OR_RAISE(const hms::Table stored, RequireTable(name));
    if (PartitionNames(stored, {values}).empty()) return NoSuchPartition(name, values);
    return calls_.DropPartition(NameOf(stored), values);
  }

  Status InvalidateStatistics(const TableName& name, const std::vector<Values>& values) override {
    if (values.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(hms::Table stored, RequireTable(name));
    if (EraseRowCounts(stored.parameters)) {
      ARROW_RETURN_NOT_OK(calls_.AlterTableIfUnchanged(stored));
    }
    ARROW_ASSIGN_OR_RAISE(auto partitions,
                          calls_.GetPartitions(NameOf(stored), PartitionNames(stored, values)));
    std::vector<hms::Partition> changed;
    for (hms::Partition& partition : partitions) {
      if (EraseRowCounts(partition.parameters)) changed.push_back(std::move(partition));
    }
    return calls_.AlterPartitions(NameOf(stored), changed);
  }

 private:
  // Hive 3 and later read `@`, `#` and `!` in a name as the choice of another catalog.
  Result<std::optional<hms::Database>> GetDatabase(const std::string& name) {
    if (!CheckObjectName("database", name).ok()) return std::nullopt;
    return calls_.GetDatabase(ToLower(name));
  }

  Result<std::optional<hms::Table>> GetTable(const TableName& name) {
    if (name.table.empty() || !CheckObjectName("database", name.database).ok()) return std::nullopt;
    return calls_.GetTable(FoldCase(name));
  }

  Result<hms::Database> RequireDatabase(const std::string& name) {
    ARROW_ASSIGN_OR_RAISE(auto database, GetDatabase(name));
    if (!database) return NoSuchDatabase(name);
    return std::move(*database);
  }

  Result<hms::Table> RequireTable(const TableName& name) {
    ARROW_ASSIGN_OR_RAISE(auto table, GetTable(name));
    if (!table) return NoSuchTable(name);
    return std::move(*table);
  }

  // A location that cannot be used gives its error when it is, so that its table can be dropped.
  std::string Known(const std::string& stored) { return storage_->Resolve(stored).ValueOr(stored); }

  Result<std::string> ToSend(const std::string& written, const std::string& usual) {
    if (written.empty()) return usual;
    ARROW_ASSIGN_OR_RAISE(const std::string location, ResolveLocation(written));
    return Respell(location, Known(usual), usual);
  }

  Status EncodeDatabase(const Database& database, hms::Database& stored) {
    if (database.comment != stored.description) stored.__set_description(database.comment);
    stored.parameters = database.properties;
    if (database.location.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::string location, ResolveLocation(database.location));
    if (location != Known(stored.locationUri)) stored.__set_locationUri(location);
    return Status::OK();
  }

  Result<TableDefinition> Decode(const hms::Table& stored) {
    Result<TableDefinition> table = DecodeTable(stored);
    ARROW_RETURN_NOT_OK(WithContext(
        table.status(), fmt::format("cannot read table '{}'", NameOf(stored).ToString())));
    if (table->hive) table->hive->location = Known(table->hive->location);
    return table;
  }

  Result<std::vector<Partition>> ReadPartitions(const hms::Table& table,
                                                const std::vector<std::string>& names) {
    ARROW_ASSIGN_OR_RAISE(const auto stored, calls_.GetPartitions(NameOf(table), names));
    std::vector<Partition> partitions;
    for (const hms::Partition& record : stored) {
      Partition& partition = partitions.emplace_back(record.values, DecodeStorage(record.sd));
      partition.storage.location = Known(partition.storage.location);
    }
    std::ranges::sort(partitions, {}, &Partition::values);
    return partitions;
  }

  const HiveSite site_;
  const std::string default_database_;
  const std::shared_ptr<Storage> storage_;
  MetastoreCalls calls_;
};

}  // namespace

std::shared_ptr<Catalog> MakeMetastoreCatalog(HiveSite site, const std::string& default_database,
                                              std::shared_ptr<Storage> storage) {
  return std::make_shared<MetastoreCatalog>(std::move(site), default_database, std::move(storage));
}

}  // namespace inlet
