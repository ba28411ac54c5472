#include "session/shipping/shipped_catalogs.h"

#include "base/json_codec.h"
#include "catalog/flink_schema.h"

namespace inlet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableName, database, table)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(QualifiedName, catalog, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HiveStorage, location, serde, input_format, output_format,
                                   serde_parameters, bucket_count)

namespace {

Json DescribeTable(const ResolvedTable& table, const SecretVariables& secrets) {
  const TableDefinition& definition = table.definition;
  return {{"name", table.name},
          {"temporary", table.is_temporary},
          {"schema", EncodeFlinkSchema(definition)},
          {"options", DescribeProperties(definition.options)},
          {"secrets", secrets.UsedBy(table.name.ToString(), definition.options)},
          {"hint_secrets", secrets.UsedBy(definition.view_query.value_or(""))},
          {"hive", definition.hive},
          {"external", definition.is_external},
          {"query", definition.view_query}};
}

Result<ResolvedTable> RestoreTable(const Json& description, const CatalogManager& catalogs) {
  ResolvedTable table{.name = description.at("name"), .is_temporary = description.at("temporary")};
  table.catalog = catalogs.GetCatalog(table.name.catalog).ValueOr(nullptr);
  TableDefinition& definition = table.definition;
  ARROW_ASSIGN_OR_RAISE(definition, DecodeFlinkSchema(description.at("schema").get<TextMap>()));
  definition.options = RestoreProperties(description.at("options"));
  description.at("hive").get_to(definition.hive);
  description.at("external").get_to(definition.is_external);
  description.at("query").get_to(definition.view_query);
  return table;
}

}  // namespace

Json DescribeProperties(const Properties& properties) {
  Json description = Json::object();
  for (const auto& [key, entry] : properties.entries()) description[key] = entry.value;
  return description;
}

Properties RestoreProperties(const Json& description) {
  Properties properties;
  for (const auto& [key, value] : description.get<TextMap>()) properties.Set(key, value);
  return properties;
}

// Every catalog is opened again, used or not, since its 'hadoop-conf-dir' counts for all paths.
Result<Json> DescribeCatalogs(const CatalogManager& catalogs,
                              const std::vector<ResolvedTable>& tables) {
  Json description = {{"catalogs", Json::object()},
                      {"tables", Json::array()},
                      {"catalog", catalogs.current_catalog()},
                      {"database", catalogs.current_database()},
                      {"modules", catalogs.used_modules()}};
  for (const std::string& name : catalogs.ListCatalogs()) {
    ARROW_ASSIGN_OR_RAISE(const Properties options, catalogs.GetCatalogOptions(name));
    if (options.entries().empty()) continue;
    description["catalogs"][name] = DescribeProperties(options);
    description["catalog_secrets"][name] = catalogs.secrets().UsedBy(name, options);
  }
  for (const ResolvedTable& table : tables) {
    if (table.definition.hive && !table.is_temporary && table.catalog->metastore() == nullptr) {
      return Error(
          "a cluster cannot reach the catalog '{}', which keeps the Hive table {}; create the "
          "table "
          "in a metastore, after CREATE CATALOG with 'type' = 'hive', or leave --cluster out",
          table.name.catalog, table.name.name.ToString());
    }
    description["tables"].push_back(DescribeTable(table, catalogs.secrets()));
  }
  return description;
}

Status RestoreCatalogs(const Json& description, CatalogManager& catalogs) {
  for (const auto& [name, options] : description.at("catalogs").items()) {
    if (catalogs.HasCatalog(name)) continue;
    catalogs.secrets().Give(description.at("catalog_secrets").at(name).get<TextMap>());
    ARROW_RETURN_NOT_OK(catalogs.OpenCatalog(name, RestoreProperties(options)));
  }
  for (const Json& described : description.at("tables")) {
    ARROW_ASSIGN_OR_RAISE(const ResolvedTable table, RestoreTable(described, catalogs));
    catalogs.Pin(table);
    catalogs.secrets().Give(described.at("secrets").get<TextMap>());
    catalogs.secrets().Bind(table.name.ToString(), table.definition.options);
  }
  for (const Json& described : description.at("tables")) {
    catalogs.secrets().Give(described.at("hint_secrets").get<TextMap>());
  }
  catalogs.UseDatabaseUnchecked(description.at("catalog"), description.at("database"));
  ARROW_RETURN_NOT_OK(catalogs.LoadModule("hive"));
  return catalogs.UseModules(description.at("modules").get<std::vector<std::string>>());
}

}  // namespace inlet
