#include "connectors/hudi/catalog/dfs_catalog.h"

#include <algorithm>
#include <set>

#include "catalog/names.h"
#include "catalog/normal_form.h"
#include "connectors/hudi/catalog/catalog_table.h"
#include "connectors/hudi/table/option_checks.h"
#include "connectors/hudi/table/options.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

constexpr std::string_view kOptionsFile = ".hoodie/.aux/table_option.properties";
// Hudi takes only folders for tables, and has no place of its own for this.
constexpr std::string_view kDatabaseCommentFile = ".comment";

class DfsCatalog : public Catalog {
 public:
  using Values = std::vector<std::string>;

  DfsCatalog(std::string path, std::string default_database, Properties defaults,
             std::shared_ptr<Storage> storage)
      : path_(std::move(path)),
        default_database_(std::move(default_database)),
        defaults_(std::move(defaults)),
        storage_(std::move(storage)) {}

  std::string default_database() const override { return default_database_; }

  Result<std::string> ResolveLocation(const std::string& path_or_uri) override {
    return storage_->Resolve(path_or_uri);
  }
  Result<std::string> DefaultDatabaseLocation(const std::string& name) override {
    return JoinUri(path_, name);
  }
  Result<std::string> DefaultTableLocation(const Database& database,
                                           const std::string& table) override {
    return FolderOf({database.name, table});
  }

  Result<TableDefinition> CompleteTable(const Database& database, const std::string& name,
                                        TableDefinition table) override {
    Properties options = defaults_;
    for (const OptionSpec* option : HudiOptions()) {
      if (table.options.FindEntry(*option) == nullptr) continue;
      options.Erase(option->name);
      for (const std::string& old_name : option->old_names) options.Erase(old_name);
    }
    options.Merge(table.options);
    table.options = std::move(options);
    const TableName full{database.name, name};
    return CompleteHudiTable(full, std::move(table), FolderOf(full), storage_);
  }

  Status CheckChange(const TableName& name, const TableDefinition& from,
                     const TableDefinition& to) override {
    return CheckHudiChange(name, from, to);
  }

  Result<std::vector<std::string>> ListDatabases() override {
    ARROW_ASSIGN_OR_RAISE(std::set<std::string> names, ListFolders(path_));
    names.insert(default_database_);
    return std::vector(names.begin(), names.end());
  }

  Result<std::optional<Database>> FindDatabase(const std::string& name) override {
    if (!CheckObjectName("database", name).ok()) return std::nullopt;
    Database database{.name = name, .location = JoinUri(path_, name)};
    ARROW_ASSIGN_OR_RAISE(const auto folder, storage_->Stat(database.location));
    if (!folder || !folder->is_directory) {
      return name == default_database_ ? std::optional(database) : std::nullopt;
    }
    ARROW_ASSIGN_OR_RAISE(const auto comment,
                          storage_->Read(JoinUri(database.location, kDatabaseCommentFile)));
    database.comment = comment.value_or("");
    return std::optional(std::move(database));
  }

  Status CreateDatabase(const Database& database) override {
    ARROW_RETURN_NOT_OK(CheckObjectName("database", database.name));
    ARROW_ASSIGN_OR_RAISE(const auto old, FindDatabase(database.name));
    return old ? DatabaseExists(database.name) : PutDatabase(database, /*old_comment=*/"");
  }

  Status AlterDatabase(const Database& database) override {
    ARROW_ASSIGN_OR_RAISE(const Database old, RequireDatabase(database.name));
    return PutDatabase(database, old.comment);
  }

  Status DropDatabase(const std::string& name) override {
    if (name == default_database_) return DefaultDatabaseStays(name);
    ARROW_ASSIGN_OR_RAISE(const auto tables, ListTables(name));
    for (const std::string& table : tables) ARROW_RETURN_NOT_OK(DropTable({name, table}));
    const std::string folder = JoinUri(path_, name);
    ARROW_ASSIGN_OR_RAISE(const auto rest, storage_->List(folder));
    for (const FileInfo& entry : rest) {
      if (BaseName(entry.uri).starts_with('.')) continue;
      return Error("database '{}' stays, since it holds {}, which is no Hudi table", name,
                   entry.uri);
    }
    ARROW_RETURN_NOT_OK(storage_->Delete(folder));
    return storage_->SyncDirectory(path_);
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    ARROW_ASSIGN_OR_RAISE(const Database found, RequireDatabase(database));
    ARROW_ASSIGN_OR_RAISE(const std::set<std::string> folders, ListFolders(found.location));
    std::vector<std::string> names;
    for (const std::string& name : folders) {
      ARROW_ASSIGN_OR_RAISE(const bool is_table, HasTable({database, name}));
      if (is_table) names.push_back(name);
    }
    return names;
  }

  Result<std::optional<TableDefinition>> FindTable(const TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(const bool is_table, HasTable(name));
    if (!is_table) return std::nullopt;
    Result<TableDefinition> table = ReadTable(FolderOf(name));
    ARROW_RETURN_NOT_OK(
        WithContext(table.status(), fmt::format("cannot read table '{}'", name.ToString())));
    return std::optional(table.MoveValueUnsafe());
  }

  Status CreateTable(const TableName& name, const TableDefinition& table) override {
    ARROW_RETURN_NOT_OK(RequireDatabase(name.database));
    ARROW_ASSIGN_OR_RAISE(const bool exists, HasTable(name));
    if (exists) return TableExists(name);
    ARROW_ASSIGN_OR_RAISE(const TableOnDisk foreseen, PredictTable(name, table, storage_));
    // The options first: with hoodie.properties the table exists.
    ARROW_RETURN_NOT_OK(WriteOptions(name, table));
    ARROW_ASSIGN_OR_RAISE(const std::string path, table.options.Get(option::kPath));
    ARROW_RETURN_NOT_OK(hudi::CreateTable(storage_.get(), path, foreseen.config));
    if (path == FolderOf(name)) return Status::OK();
    // A table with a path of its own is known to Hudi's catalog by an empty one in the usual place.
    TableConfig record{.name = name.table, .type = foreseen.config.type};
    record.create_schema = foreseen.schema->avro_json();
    return hudi::CreateTable(storage_.get(), FolderOf(name), record).status();
  }

  Status AlterTable(const TableName& name, const TableDefinition& table) override {
    ARROW_ASSIGN_OR_RAISE(const auto old, FindTable(name));
    if (!old) return NoSuchTable(name);
    ARROW_RETURN_NOT_OK(CheckChange(name, *old, table));
    ARROW_RETURN_NOT_OK(PredictTable(name, table, storage_));
    return WriteOptions(name, table);
  }

  Status RenameTable(const TableName& name, const TableName&) override { return NoRenaming(name); }

  Status DropTable(const TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(const bool exists, HasTable(name));
    if (!exists) return NoSuchTable(name);
    // `.hoodie` last: after a crash, the next table here would take old files for its own.
    ARROW_ASSIGN_OR_RAISE(const auto entries, storage_->List(FolderOf(name)));
    for (const FileInfo& entry : entries) {
      if (BaseName(entry.uri) != ".hoodie") ARROW_RETURN_NOT_OK(storage_->Delete(entry.uri));
    }
    ARROW_RETURN_NOT_OK(storage_->Delete(FolderOf(name)));
    // On S3 a folder goes with its last file.
    const std::string database = JoinUri(path_, name.database);
    ARROW_RETURN_NOT_OK(storage_->MakeDirectory(database));
    return storage_->SyncDirectory(database);
  }

  Result<std::vector<Partition>> ListPartitions(const TableName&) override {
    return std::vector<Partition>();
  }
  Result<std::vector<Partition>> FindPartitions(const TableName&,
                                                const std::vector<Values>&) override {
    return std::vector<Partition>();
  }
  Status AddPartitions(const TableName& name, const std::vector<Partition>&) override {
    return NoPartitionRecords(name);
  }
  Status DropPartition(const TableName& name, const Values&) override {
    return NoPartitionRecords(name);
  }
  Status InvalidateStatistics(const TableName&, const std::vector<Values>&) override {
    return Status::OK();
  }

 private:
  std::string FolderOf(const TableName& name) const {
    return JoinUri(JoinUri(path_, name.database), name.table);
  }

  Result<std::set<std::string>> ListFolders(const std::string& uri) const {
    ARROW_ASSIGN_OR_RAISE(const auto entries, storage_->List(uri));
    std::set<std::string> names;
    for (const FileInfo& entry : entries) {
      const std::string_view name = BaseName(entry.uri);
      if (entry.is_directory && CheckObjectName("table", name).ok()) names.emplace(name);
    }
    return names;
  }

  Result<Database> RequireDatabase(const std::string& name) {
    ARROW_ASSIGN_OR_RAISE(auto database, FindDatabase(name));
    if (!database) return NoSuchDatabase(name);
    return std::move(*database);
  }

  Status PutDatabase(const Database& database, const std::string& old_comment) const {
    const std::string folder = JoinUri(path_, database.name);
    if (!database.properties.empty() ||
        (!database.location.empty() &&
         storage_->Resolve(database.location).ValueOr("") != folder)) {
      return Error("a database of a Hudi catalog in mode 'dfs' has no properties and no location");
    }
    ARROW_RETURN_NOT_OK(storage_->MakeDirectory(folder));
    if (database.comment != old_comment) {
      ARROW_RETURN_NOT_OK(
          storage_->Replace(JoinUri(folder, kDatabaseCommentFile), database.comment));
    }
    return storage_->SyncDirectory(folder);
  }

  Result<bool> HasTable(const TableName& name) const {
    if (!CheckObjectName("database", name.database).ok()) return false;
    if (!CheckObjectName("table", name.table).ok()) return false;
    for (const char* file : {".hoodie/hoodie.properties", ".hoodie/hoodie.properties.backup"}) {
      ARROW_ASSIGN_OR_RAISE(const auto found, storage_->Stat(JoinUri(FolderOf(name), file)));
      if (found) return true;
    }
    return false;
  }

  // A table that Spark wrote into the folder has no options file.
  Result<TableDefinition> ReadTable(const std::string& folder) const {
    ARROW_ASSIGN_OR_RAISE(const auto text, storage_->Read(JoinUri(folder, kOptionsFile)));
    const auto parsed = ParseProperties(text.value_or(""));
    TextMap entries(parsed.begin(), parsed.end());
    std::string& path = entries.try_emplace(option::kPath.name, folder).first->second;
    ARROW_ASSIGN_OR_RAISE(path, storage_->Resolve(path));
    ARROW_ASSIGN_OR_RAISE(auto stored, FindTableOnDisk(*storage_, path));
    if (!stored) {
      ARROW_ASSIGN_OR_RAISE(stored, FindTableOnDisk(*storage_, folder));
    }
    return DecodeHudiTable(std::move(entries), stored);
  }

  Status WriteOptions(const TableName& name, const TableDefinition& table) const {
    const TextMap entries = EncodeHudiTable(table);
    const std::string text = FormatProperties({entries.begin(), entries.end()});
    const std::string uri = JoinUri(FolderOf(name), kOptionsFile);
    ARROW_ASSIGN_OR_RAISE(const bool is_new, storage_->WriteIfAbsent(uri, text));
    if (is_new) return Status::OK();
    // Hadoop's local file system would fail on the checksum that it wrote for the old text.
    ARROW_RETURN_NOT_OK(
        storage_->Delete(JoinUri(ParentUri(uri), fmt::format(".{}.crc", BaseName(uri)))));
    return storage_->Replace(uri, text);
  }

  const std::string path_;
  const std::string default_database_;
  const Properties defaults_;
  const std::shared_ptr<Storage> storage_;
};

}  // namespace

std::shared_ptr<Catalog> MakeDfsCatalog(std::string path, std::string default_database,
                                        Properties defaults, std::shared_ptr<Storage> storage) {
  return std::make_shared<DfsCatalog>(std::move(path), std::move(default_database),
                                      std::move(defaults), std::move(storage));
}

}  // namespace inlet::hudi
