#include "connectors/hudi/catalog/hudi_catalogs.h"

#include "base/log.h"
#include "catalog/hive_format.h"
#include "catalog/names.h"
#include "connectors/hudi/catalog/dfs_catalog.h"
#include "connectors/hudi/catalog/hms_catalog.h"
#include "connectors/hudi/catalog/synced_view.h"
#include "connectors/hudi/table/option_checks.h"
#include "connectors/hudi/table/options.h"

namespace inlet::hudi {
namespace {

const Option<std::string> kCatalogMode{
    {.name = "mode",
     .default_value = "dfs",
     .choices = {"dfs", "hms"},
     .help = "Whether definitions are kept in the tables' directories, or in a Hive metastore."}};
const Option<std::string> kCatalogPath{
    {.name = "catalog.path",
     .help = "The directory that holds `<database>/<table>`. Mode `hms` can do without it."}};
const Option<std::string> kCatalogHiveConf{
    {.name = "hive.conf.dir",
     .help = "The directory of hive-site.xml. Without it, HIVE_CONF_DIR or HIVE_HOME/conf."}};
const Option<std::string> kCatalogHadoopConf{
    {.name = "hadoop.conf.dir",
     .help = "The directory of core-site.xml and hdfs-site.xml, ahead of HADOOP_CONF_DIR."}};
const Option<bool> kCatalogExternal{
    {.name = "table.external",
     .default_value = "false",
     .help = "In mode `hms`, whether new tables are external, so that DROP leaves their files."}};
const Option<std::string> kCatalogSiteKeys{
    {.name = "hadoop.hive.*", .help = "Replaces that key of hive-site.xml, without `hadoop.`."}};

// What is left once the catalog's own options are taken out.
Properties OtherOptions(Properties options) {
  for (const OptionSpec* option : HudiCatalogOptions()) options.Erase(option->name);
  for (const char* key : {"type", "default-database", "property-version"}) options.Erase(key);
  return options;
}

void WarnOfUnknownOptions(const Properties& others, OptionList known, std::string_view mode) {
  known.insert(known.end(), HudiCatalogOptions().begin(), HudiCatalogOptions().end());
  const std::string owner = fmt::format("a Hudi catalog in mode '{}' is ignored", mode);
  for (const Status& unknown : others.UnknownKeys(known, owner))
    LogWarning("{}", unknown.message());
}

Result<std::shared_ptr<Catalog>> OpenDfs(const Properties& options, const std::string& database,
                                         const std::string& path,
                                         const std::shared_ptr<Storage>& storage) {
  if (path.empty()) return Error("a Hudi catalog in mode 'dfs' needs '{}'", kCatalogPath.name);
  const Properties defaults = OtherOptions(options);
  if (defaults.FindEntry(option::kPath) != nullptr) {
    return ErrorAt(defaults.SpanOf(option::kPath), "tables cannot share one 'path'; remove it");
  }
  WarnOfUnknownOptions(defaults, HudiOptions(), "dfs");
  ARROW_ASSIGN_OR_RAISE(const auto found, storage->Stat(path));
  if (!found) {
    LogNotice("{} does not exist, so the catalog starts empty", path);
  } else if (!found->is_directory) {
    return ErrorAt(options.SpanOf(kCatalogPath), "'{}' is a file, not a directory", path);
  }
  return MakeDfsCatalog(path, database, defaults, storage);
}

Result<std::shared_ptr<Catalog>> OpenHms(const Properties& options, const std::string& database,
                                         const std::string& path,
                                         const std::shared_ptr<Storage>& storage) {
  WarnOfUnknownOptions(OtherOptions(options), {}, "hms");
  ARROW_ASSIGN_OR_RAISE(const auto directory, options.Find(kCatalogHiveConf));
  const Properties overrides = options.WithoutPrefix("hadoop.");
  HmsCatalogSettings settings{.default_database = database, .path = path};
  if (!directory && overrides.GetText("hive.metastore.uris")) {
    ARROW_ASSIGN_OR_RAISE(settings.site, MakeHiveSite(overrides));
    settings.site.addresses_origin = "'hadoop.hive.metastore.uris'";
  } else if (directory.value_or("").empty() && !EnvironmentNamesHiveSite()) {
    return Error("set '{}', or HIVE_CONF_DIR, to the directory of hive-site.xml",
                 kCatalogHiveConf.name);
  } else {
    ARROW_ASSIGN_OR_RAISE(settings.site,
                          Locate(ReadHiveSite(*storage, directory.value_or(""), overrides),
                                 options.SpanOf(kCatalogHiveConf)));
  }
  ARROW_ASSIGN_OR_RAISE(settings.is_external, options.Get(kCatalogExternal));
  const std::shared_ptr<Catalog> catalog = MakeHmsCatalog(std::move(settings), storage);
  ARROW_RETURN_NOT_OK(catalog->FindDatabase(database));
  return catalog;
}

class HudiExtension : public CatalogExtension {
 public:
  std::string type() const override { return "hudi"; }

  Result<std::shared_ptr<Catalog>> Open(
      const Properties& options, const std::string& database,
      const std::shared_ptr<StorageRouter>& storage) const override {
    ARROW_ASSIGN_OR_RAISE(const std::string mode, options.Get(kCatalogMode));
    ARROW_RETURN_NOT_OK(CheckObjectName("database", database));
    ARROW_ASSIGN_OR_RAISE(const auto hadoop_dir, options.Find(kCatalogHadoopConf));
    if (hadoop_dir && !hadoop_dir->empty()) {
      ARROW_RETURN_NOT_OK(
          Locate(storage->AddHadoopConfDir(*hadoop_dir), options.SpanOf(kCatalogHadoopConf)));
    }
    std::string path = options.GetText(kCatalogPath.name).value_or("");
    if (!path.empty()) {
      ARROW_ASSIGN_OR_RAISE(path, Locate(storage->Resolve(path), options.SpanOf(kCatalogPath)));
    }
    return mode == "dfs" ? OpenDfs(options, database, path, storage)
                         : OpenHms(options, database, path, storage);
  }

  Result<std::optional<TableDefinition>> UnderlyingTable(const ResolvedTable& table,
                                                         Storage& storage) const override {
    if (!IsHudiTable(table.definition)) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(TableDefinition behind, DescribeSyncedView(table, storage));
    return std::optional(std::move(behind));
  }
};

}  // namespace

const CatalogExtension& HudiCatalogExtension() {
  static const HudiExtension extension;
  return extension;
}

const OptionList& HudiCatalogOptions() {
  static const OptionList options = {&kCatalogMode,       &kCatalogPath,     &kCatalogHiveConf,
                                     &kCatalogHadoopConf, &kCatalogExternal, &kCatalogSiteKeys};
  return options;
}

}  // namespace inlet::hudi
