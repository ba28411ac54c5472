#include "catalog/catalog_manager.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/embedded/embedded_catalog.h"
#include "catalog/metastore/metastore_catalog.h"
#include "catalog/written_options.h"

namespace inlet {
namespace {

const Option<std::string> kType(
    {.name = "type",
     .choices = {"hive", "hudi", "jdbc", "generic_in_memory"},
     .help = "A Hive metastore, Hudi's own catalog, the tables of a "
             "MySQL or PostgreSQL server, or a catalog that lasts for one run."});
const Option<std::string> kFirstDatabase({.name = "default-database",
                                          .default_value = "default",
                                          .help = "The current database after USE CATALOG."});
const Option<std::string> kHiveConfDir(
    {.name = "hive-conf-dir",
     .help = "The directory of hive-site.xml. Without it, HIVE_CONF_DIR or HIVE_HOME/conf."});
const Option<std::string> kHadoopConfDir(
    {.name = "hadoop-conf-dir",
     .help = "The directory of core-site.xml and hdfs-site.xml, ahead of HADOOP_CONF_DIR."});
const Option<std::string> kHiveVersion(
    {.name = "hive-version", .help = "Has no effect: every version is spoken to as it needs."});
const Option<std::string> kPropertyVersion({.name = "property-version",
                                            .help = "Has no effect, as in Flink."});

Result<std::shared_ptr<Catalog>> OpenHive(const Properties& options, const std::string& database,
                                          const std::shared_ptr<StorageRouter>& storage) {
  ARROW_RETURN_NOT_OK(options.CheckKeys(CatalogOptions(), "a catalog of type 'hive'"));
  ARROW_ASSIGN_OR_RAISE(const auto hadoop_dir, options.Find(kHadoopConfDir));
  if (hadoop_dir && !hadoop_dir->empty()) {
    ARROW_RETURN_NOT_OK(
        Locate(storage->AddHadoopConfDir(*hadoop_dir), options.SpanOf(kHadoopConfDir)));
  }
  ARROW_ASSIGN_OR_RAISE(const auto hive_dir, options.Find(kHiveConfDir));
  ARROW_ASSIGN_OR_RAISE(HiveSite site, Locate(ReadHiveSite(*storage, hive_dir.value_or("")),
                                              options.SpanOf(kHiveConfDir)));
  std::shared_ptr<Catalog> catalog = MakeMetastoreCatalog(std::move(site), database, storage);
  ARROW_ASSIGN_OR_RAISE(const auto found, catalog->FindDatabase(database));
  if (found) return catalog;
  ARROW_ASSIGN_OR_RAISE(const auto names, catalog->ListDatabases());
  return ErrorAt(options.SpanOf(kFirstDatabase), "the metastore has no database '{}'{}",
                 Excerpt(database), DidYouMean(database, names));
}

Result<std::shared_ptr<Catalog>> Open(const Properties& options,
                                      const std::shared_ptr<StorageRouter>& storage,
                                      const std::vector<const CatalogExtension*>& extensions) {
  ARROW_ASSIGN_OR_RAISE(const std::string type, options.Get(kType));
  ARROW_ASSIGN_OR_RAISE(const std::string database, options.Get(kFirstDatabase));
  if (type == "hive") return OpenHive(options, database, storage);
  for (const CatalogExtension* extension : extensions) {
    if (extension->type() == type) return extension->Open(options, database, storage);
  }
  if (type != "generic_in_memory") return Error("a catalog of type '{}' is not available", type);
  ARROW_RETURN_NOT_OK(options.CheckKeys({&kType, &kFirstDatabase, &kPropertyVersion},
                                        "a catalog of type 'generic_in_memory'"));
  return MakeInMemoryCatalog(database, storage);
}

Status CatalogExists(const std::string& name) { return Error("catalog '{}' already exists", name); }

bool Contains(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

Status CheckLoaded(const std::vector<std::string>& loaded, const std::string& name) {
  if (Contains(loaded, name)) return Status::OK();
  return Error("module '{}' is not loaded{}", Excerpt(name), DidYouMean(name, loaded));
}

}  // namespace

const OptionList& CatalogOptions() {
  static const OptionList options = {&kType,          &kFirstDatabase, &kHiveConfDir,
                                     &kHadoopConfDir, &kHiveVersion,   &kPropertyVersion};
  return options;
}

Result<CatalogManager> CatalogManager::Make(const std::string& home,
                                            std::shared_ptr<StorageRouter> storage,
                                            std::vector<const CatalogExtension*> extensions) {
  CatalogManager manager;
  manager.extensions_ = std::move(extensions);
  ARROW_ASSIGN_OR_RAISE(auto catalog,
                        MakeEmbeddedCatalog(home, manager.current_database_, storage));
  manager.storage_ = std::move(storage);
  ARROW_RETURN_NOT_OK(manager.RegisterCatalog(manager.current_catalog_, std::move(catalog)));
  return manager;
}

CatalogManager CatalogManager::MakeScratch() const {
  CatalogManager scratch = *this;
  scratch.is_scratch_ = true;
  for (auto& [name, entry] : scratch.catalogs_) entry.catalog = MakeScratchCatalog(entry.catalog);
  return scratch;
}

Status CatalogManager::OpenCatalog(const std::string& name, const Properties& options) {
  if (HasCatalog(name)) return CatalogExists(name);
  Properties given = options;
  if (EqualsIgnoreCase(options.GetText(kType.name).value_or(""), "jdbc")) {
    ARROW_ASSIGN_OR_RAISE(given, secrets_.Fill(name, options));
    for (const auto& [key, entry] : options.entries()) {
      given.Set(std::string(kWrittenOptionPrefix) + key, entry.value);
    }
  }
  ARROW_ASSIGN_OR_RAISE(auto catalog, Open(given, storage_, extensions_));
  return RegisterCatalog(name, std::move(catalog), options);
}

Status CatalogManager::RegisterCatalog(const std::string& name, std::shared_ptr<Catalog> catalog,
                                       Properties options) {
  if (Trim(name).empty()) return Error("a catalog needs a name");
  if (HasCatalog(name)) return CatalogExists(name);
  catalogs_[name] = {is_scratch_ ? MakeScratchCatalog(catalog) : catalog, std::move(options)};
  return Status::OK();
}

Status CatalogManager::UnregisterCatalog(const std::string& name) {
  ARROW_RETURN_NOT_OK(GetCatalog(name));
  if (name == current_catalog_) return Error("catalog '{}' is in use; USE another first", name);
  catalogs_.erase(name);
  std::erase_if(created_, [&](const QualifiedName& object) { return object.catalog == name; });
  return Status::OK();
}

std::vector<std::string> CatalogManager::ListCatalogs() const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : catalogs_) names.push_back(name);
  return names;
}

Result<std::shared_ptr<Catalog>> CatalogManager::GetCatalog(const std::string& name) const {
  if (HasCatalog(name)) return catalogs_.at(name).catalog;
  return Error("catalog '{}' does not exist{}", Excerpt(name), DidYouMean(name, ListCatalogs()));
}

Result<Properties> CatalogManager::GetCatalogOptions(const std::string& name) const {
  ARROW_RETURN_NOT_OK(GetCatalog(name));
  return catalogs_.at(name).options;
}

Result<Database> CatalogManager::GetDatabase(const std::string& catalog,
                                             const std::string& database) const {
  ARROW_ASSIGN_OR_RAISE(const auto owner, GetCatalog(catalog));
  ARROW_ASSIGN_OR_RAISE(auto found, owner->FindDatabase(database));
  if (found) return std::move(*found);
  ARROW_ASSIGN_OR_RAISE(const auto names, owner->ListDatabases());
  return Error("database '{}' does not exist in catalog '{}'{}", Excerpt(database), catalog,
               DidYouMean(database, names));
}

Status CatalogManager::UseCatalog(const std::string& name) {
  ARROW_ASSIGN_OR_RAISE(const auto catalog, GetCatalog(name));
  if (name != current_catalog_) current_database_ = catalog->default_database();
  current_catalog_ = name;
  return Status::OK();
}

Status CatalogManager::UseDatabase(const std::string& catalog, const std::string& database) {
  ARROW_ASSIGN_OR_RAISE(const Database found, GetDatabase(catalog, database));
  UseDatabaseUnchecked(catalog, found.name);
  return Status::OK();
}

void CatalogManager::UseDatabaseUnchecked(const std::string& catalog, const std::string& database) {
  current_catalog_ = catalog;
  current_database_ = database;
}

Result<QualifiedName> CatalogManager::Qualify(const std::vector<std::string>& parts) const {
  if (parts.empty() || parts.size() > 3) {
    return Error("'{}' is not a table name, which is [catalog.][database.]table",
                 Excerpt(fmt::to_string(fmt::join(parts, "."))));
  }
  return QualifiedName{parts.size() == 3 ? parts[0] : current_catalog_,
                       {parts.size() >= 2 ? parts.end()[-2] : current_database_, parts.back()}};
}

Result<std::optional<ResolvedTable>> CatalogManager::FindTable(const QualifiedName& name) const {
  if (pinned_.contains(name)) return std::optional(pinned_.at(name));
  const auto catalog = GetCatalog(name.catalog).ValueOr(nullptr);
  if (const TableDefinition* table = FindTemporaryTable(name)) {
    return std::optional(ResolvedTable{name, catalog, *table, /*is_temporary=*/true});
  }
  if (!catalog) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(auto table, catalog->FindTable(name.name));
  if (!table) return std::nullopt;
  return std::optional(ResolvedTable{name, catalog, std::move(*table)});
}

Result<ResolvedTable> CatalogManager::GetTable(const QualifiedName& name) const {
  ARROW_ASSIGN_OR_RAISE(auto table, FindTable(name));
  if (table && watcher_) watcher_(*table);
  if (table) return std::move(*table);
  ARROW_ASSIGN_OR_RAISE(const auto names, ListTables(name.catalog, name.name.database));
  return Error("table '{}' does not exist in '{}.{}'{}", Excerpt(name.name.table), name.catalog,
               name.name.database, DidYouMean(name.name.table, names));
}

Result<std::optional<TableDefinition>> CatalogManager::UnderlyingTable(
    const ResolvedTable& table) const {
  if (!table.definition.hive) return std::nullopt;
  for (const CatalogExtension* extension : extensions_) {
    ARROW_ASSIGN_OR_RAISE(auto behind, extension->UnderlyingTable(table, *storage_));
    if (behind) return behind;
  }
  return std::nullopt;
}

Result<std::vector<std::string>> CatalogManager::ListTables(const std::string& catalog,
                                                            const std::string& database) const {
  ARROW_ASSIGN_OR_RAISE(const Database found, GetDatabase(catalog, database));
  ARROW_ASSIGN_OR_RAISE(const auto stored, catalogs_.at(catalog).catalog->ListTables(database));
  std::set<std::string> names(stored.begin(), stored.end());
  for (const auto& [name, table] : temporary_tables_) {
    if (name.catalog == catalog && name.name.database == found.name) names.insert(name.name.table);
  }
  return std::vector(names.begin(), names.end());
}

const TableDefinition* CatalogManager::FindTemporaryTable(const QualifiedName& name) const {
  const auto found = temporary_tables_.find(name);
  return found == temporary_tables_.end() ? nullptr : &found->second;
}

Status CatalogManager::CreateTemporaryTable(const QualifiedName& name, TableDefinition table) {
  if (temporary_tables_.try_emplace(name, std::move(table)).second) return Status::OK();
  return Error("temporary table '{}' already exists", name.ToString());
}

bool CatalogManager::DropTemporaryTable(const QualifiedName& name) {
  return temporary_tables_.erase(name) != 0;
}

Status CatalogManager::LoadModule(const std::string& name) {
  if (name != "core" && name != "hive") {
    return Error("unknown module '{}'; there are 'core' and 'hive'", Excerpt(name));
  }
  if (Contains(loaded_modules_, name)) return Error("module '{}' is already loaded", name);
  loaded_modules_.push_back(name);
  used_modules_.push_back(name);
  return Status::OK();
}

Status CatalogManager::UnloadModule(const std::string& name) {
  ARROW_RETURN_NOT_OK(CheckLoaded(loaded_modules_, name));
  std::erase(loaded_modules_, name);
  std::erase(used_modules_, name);
  return Status::OK();
}

Status CatalogManager::UseModules(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    ARROW_RETURN_NOT_OK(CheckLoaded(loaded_modules_, name));
    if (std::ranges::count(names, name) > 1) return Error("module '{}' is named twice", name);
  }
  used_modules_ = names;
  return Status::OK();
}

void CatalogManager::MarkCreated(const QualifiedName& name) { created_.insert(Canonical(name)); }

void CatalogManager::ForgetCreated(const QualifiedName& name) {
  const QualifiedName key = Canonical(name);
  std::erase_if(created_, [&](const QualifiedName& object) {
    return object.catalog == key.catalog && object.name.database == key.name.database &&
           (key.name.table.empty() || object.name.table == key.name.table);
  });
}

bool CatalogManager::WasCreatedInThisRun(const QualifiedName& name) const {
  return created_.contains(Canonical(name));
}

QualifiedName CatalogManager::Canonical(const QualifiedName& name) const {
  const auto catalog = GetCatalog(name.catalog).ValueOr(nullptr);
  if (!catalog) return name;
  const auto& [database, table] = name.name;
  if (catalog->ignores_case()) return {name.catalog, {ToLower(database), ToLower(table)}};
  const auto found = catalog->FindTable(name.name).ValueOr(std::nullopt);
  return found && found->hive ? QualifiedName{name.catalog, {database, ToLower(table)}} : name;
}

}  // namespace inlet
