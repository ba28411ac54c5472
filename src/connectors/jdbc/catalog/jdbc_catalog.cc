#include "connectors/jdbc/catalog/jdbc_catalog.h"

#include <algorithm>

#include "catalog/written_options.h"
#include "connectors/jdbc/jdbc_table.h"
#include "connectors/jdbc/table_options.h"

namespace inlet::jdbc {
namespace {

const Option<std::string> kBaseUrl{
    {.name = "base-url", .help = "`jdbc:mysql://host:port` or `jdbc:postgresql://host:port`."}};

Status ReadOnlyError(std::string_view statement) {
  return Error(
      "a JDBC catalog is read-only, so it has no {}; change the database with its own client, or "
      "use CREATE TEMPORARY or another catalog",
      statement);
}

/// Returns the options of a table of this database, but for its name.
Properties OptionsOfTables(const Properties& catalog_options, const std::string& database) {
  Properties options = {
      {"connector", "jdbc"},
      {option::kUrl.name,
       WithDatabase(catalog_options.GetText(kBaseUrl.name).value_or(""), database)}};
  for (const OptionSpec* option : JdbcCatalogOptions()) {
    const std::optional<std::string> value = catalog_options.GetText(option->name);
    if (value && option != &kBaseUrl) options.Set(option->name, *value);
  }
  return options;
}

TableDefinition DefinitionOf(const StoredTable& stored, const ValueReading& reading) {
  TableDefinition table;
  const auto primary = std::ranges::find_if(stored.keys, &UniqueKey::is_primary);
  if (primary != stored.keys.end()) {
    table.primary_key = primary->columns;
    table.primary_key_name = primary->name;
  }
  for (const StoredColumn& column : stored.columns) {
    Type type = column.type;
    const bool is_tiny = type.id == TypeId::kBoolean && column.kind == StoredColumn::Kind::kInteger;
    if (is_tiny && !reading.has_tiny_booleans) type.id = TypeId::kTinyInt;
    // An INSERT must be able to leave the column out.
    if (column.is_generated && std::ranges::count(table.primary_key, column.name) == 0) {
      type = type.WithNullable(true);
    }
    table.columns.push_back({.name = column.name, .type = std::move(type)});
  }
  return table;
}

class JdbcCatalog : public Catalog {
 public:
  /// `written` are the options with their secrets as the `${NAME}` that the script has.
  JdbcCatalog(Properties options, Properties written, std::string database)
      : options_(std::move(options)),
        written_(std::move(written)),
        database_(std::move(database)) {}

  std::string default_database() const override { return database_; }

  Result<std::vector<std::string>> ListDatabases() override {
    return List(database_, &Dialect::ListDatabases);
  }

  Result<std::optional<Database>> FindDatabase(const std::string& name) override {
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> names, ListDatabases());
    const bool exists = name == database_ || std::ranges::count(names, name) > 0;
    return exists ? std::optional(Database{.name = name}) : std::nullopt;
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    return List(database, &Dialect::ListTables);
  }

  Result<std::optional<TableDefinition>> FindTable(const TableName& name) override {
    if (name.database != database_) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<Database> database, FindDatabase(name.database));
      if (!database) return std::nullopt;
    }
    std::optional<TableDefinition> table;
    ARROW_RETURN_NOT_OK(
        Ask(name.database, [&](const Server& server, Connection& connection) -> Status {
          const std::string table_name = server.dialect().TableNameInCatalog(name.table);
          ARROW_ASSIGN_OR_RAISE(const auto stored,
                                server.dialect().FindTable(connection, table_name));
          if (!stored) return Status::OK();
          table = DefinitionOf(*stored, server.reading());
          table->options = OptionsOfTables(written_, name.database);
          table->options.Set(option::kTableName.name, table_name);
          return Status::OK();
        }));
    return table;
  }

  Result<std::string> ResolveLocation(const std::string&) override {
    return ReadOnlyError("LOCATION");
  }
  Result<std::string> DefaultDatabaseLocation(const std::string&) override {
    return ReadOnlyError("CREATE DATABASE");
  }
  Result<std::string> DefaultTableLocation(const Database&, const std::string&) override {
    return ReadOnlyError("CREATE TABLE");
  }
  Result<TableDefinition> CompleteTable(const Database&, const std::string&,
                                        TableDefinition table) override {
    return ReadOnlyError(table.view_query ? "CREATE VIEW" : "CREATE TABLE or ALTER TABLE");
  }
  Status CheckChange(const TableName&, const TableDefinition&, const TableDefinition&) override {
    return ReadOnlyError("ALTER TABLE");
  }
  Status CreateDatabase(const Database&) override { return ReadOnlyError("CREATE DATABASE"); }
  Status AlterDatabase(const Database&) override { return ReadOnlyError("ALTER DATABASE"); }
  Status DropDatabase(const std::string&) override { return ReadOnlyError("DROP DATABASE"); }
  Status CreateTable(const TableName&, const TableDefinition& table) override {
    return ReadOnlyError(table.view_query ? "CREATE VIEW" : "CREATE TABLE");
  }
  Status AlterTable(const TableName&, const TableDefinition&) override {
    return ReadOnlyError("ALTER TABLE");
  }
  Status RenameTable(const TableName&, const TableName&) override {
    return ReadOnlyError("ALTER TABLE");
  }
  Status DropTable(const TableName&) override { return ReadOnlyError("DROP TABLE"); }

  Result<std::vector<Partition>> ListPartitions(const TableName&) override {
    return std::vector<Partition>();
  }
  Result<std::vector<Partition>> FindPartitions(
      const TableName&, const std::vector<std::vector<std::string>>&) override {
    return std::vector<Partition>();
  }
  Status AddPartitions(const TableName&, const std::vector<Partition>&) override {
    return ReadOnlyError("ADD PARTITION");
  }
  Status DropPartition(const TableName&, const std::vector<std::string>&) override {
    return ReadOnlyError("DROP PARTITION");
  }
  Status InvalidateStatistics(const TableName&,
                              const std::vector<std::vector<std::string>>&) override {
    return Status::OK();
  }

 private:
  using Lister = Result<std::vector<std::string>> (Dialect::*)(Connection&) const;

  Result<std::vector<std::string>> List(const std::string& database, Lister lister) {
    std::vector<std::string> names;
    ARROW_RETURN_NOT_OK(Ask(database, [&](const Server& server, Connection& connection) {
      return (server.dialect().*lister)(connection).Value(&names);
    }));
    std::ranges::sort(names);
    return names;
  }

  /// Asks over a connection of its own, so that a job holds none for the catalog while it runs.
  Status Ask(const std::string& database,
             const std::function<Status(const Server&, Connection&)>& ask) const {
    ARROW_ASSIGN_OR_RAISE(const auto server,
                          MakeServer(OptionsOfTables(options_, database), TimeZone()));
    ARROW_ASSIGN_OR_RAISE(const auto connection, server->Connect(Server::Use::kStatements));
    return ask(*server, *connection);
  }

  const Properties options_;
  const Properties written_;
  const std::string database_;
};

class JdbcExtension : public CatalogExtension {
 public:
  std::string type() const override { return "jdbc"; }

  Result<std::shared_ptr<Catalog>> Open(const Properties& given, const std::string&,
                                        const std::shared_ptr<StorageRouter>&) const override {
    const Properties written = given.WithoutPrefix(kWrittenOptionPrefix);
    Properties options = given;
    for (const auto& [key, entry] : written.entries()) {
      options.Erase(std::string(kWrittenOptionPrefix) + key);
    }
    const OptionSpec common[] = {
        {.name = "type"}, {.name = "default-database"}, {.name = "property-version"}};
    OptionList known = JdbcCatalogOptions();
    for (const OptionSpec& option : common) known.push_back(&option);
    ARROW_RETURN_NOT_OK(options.CheckKeys(known, "a catalog of type 'jdbc'"));
    ARROW_ASSIGN_OR_RAISE(const std::string base_url, options.Get(kBaseUrl));
    ARROW_ASSIGN_OR_RAISE(const JdbcUrl url, JdbcUrl::Parse(base_url));
    const std::string database = options.GetText("default-database").value_or(url.database);
    if (database.empty()) return Error("a JDBC catalog needs 'default-database'");
    if (!url.database.empty() && url.database != database) {
      return Error("'base-url' names another database than 'default-database'; end it at the port");
    }
    auto catalog = std::make_shared<JdbcCatalog>(options, written, database);
    ARROW_RETURN_NOT_OK(catalog->ListDatabases());
    return catalog;
  }

  Result<std::optional<TableDefinition>> UnderlyingTable(const ResolvedTable&,
                                                         Storage&) const override {
    return std::nullopt;
  }
};

}  // namespace

const CatalogExtension& JdbcCatalogExtension() {
  static const JdbcExtension extension;
  return extension;
}

const OptionList& JdbcCatalogOptions() {
  static const OptionList options = {
      &kBaseUrl,           &option::kUsername,    &option::kPassword,   &option::kTimeout,
      &option::kAuthority, &option::kCertificate, &option::kPrivateKey, &option::kCompatibleMode};
  return options;
}

}  // namespace inlet::jdbc
