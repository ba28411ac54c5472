#include "connectors/jdbc/jdbc_table.h"

#include "base/text.h"
#include "connectors/jdbc/mysql/mysql_server.h"
#include "connectors/jdbc/postgres/postgres_server.h"
#include "connectors/jdbc/table_options.h"

namespace inlet::jdbc {
namespace {

Result<ServerSettings> ReadServerSettings(const Properties& options, const TimeZone& zone) {
  ARROW_ASSIGN_OR_RAISE(const std::string url, options.Get(option::kUrl));
  ServerSettings settings{.zone = zone,
                          .authority = options.GetText(option::kAuthority.name).value_or(""),
                          .certificate = options.GetText(option::kCertificate.name).value_or(""),
                          .key = options.GetText(option::kPrivateKey.name).value_or("")};
  // The error has no place, as a URL that is not understood cannot be masked for certain.
  ARROW_ASSIGN_OR_RAISE(settings.url, JdbcUrl::Parse(url));
  if (options.FindEntry(option::kCompatibleMode) != nullptr) {
    return ErrorAt(options.SpanOf(option::kCompatibleMode), "'{}' is not supported; remove it",
                   option::kCompatibleMode.name);
  }
  ARROW_ASSIGN_OR_RAISE(const auto user, options.Find(option::kUsername));
  ARROW_ASSIGN_OR_RAISE(const auto password, options.Find(option::kPassword));
  if (user) settings.url.user = *user;
  if (password) settings.url.password = *password;
  if (settings.url.user.empty()) return Error("set 'username' and 'password'");
  ARROW_ASSIGN_OR_RAISE(settings.timeout, options.Get(option::kTimeout));
  settings.has_own_timeout = options.FindEntry(option::kTimeout) != nullptr;
  if (settings.timeout < std::chrono::seconds(1)) {
    return ErrorAt(options.SpanOf(option::kTimeout), "'{}' must be at least 1 s",
                   option::kTimeout.name);
  }
  return settings;
}

Result<std::shared_ptr<const Server>> MakeServerOf(const ServerSettings& settings) {
  return settings.url.scheme == "mysql" ? MakeMysqlServer(settings) : MakePostgresServer(settings);
}

bool HasNanoseconds(const Type& type) {
  if (type.id == TypeId::kArray) return HasNanoseconds(type.fields.front().type);
  return type.is_timestamp() && type.precision > 6;
}

Status CheckColumnType(const Field& column, const Server& server) {
  if (HasNanoseconds(column.type)) {
    return Error("column '{}' is {}, but a database keeps at most 6 digits of a second",
                 column.name, column.type.ToString());
  }
  if (server.dialect().Supports(column.type)) return Status::OK();
  return Error("column '{}' is {}, which {} has no type for; declare it {}", column.name,
               column.type.ToString(), server.name(),
               column.type.is_timestamp() ? "TIMESTAMP" : "STRING");
}

}  // namespace

Result<std::shared_ptr<const Server>> MakeServer(const Properties& options, const TimeZone& zone) {
  ARROW_ASSIGN_OR_RAISE(const ServerSettings settings, ReadServerSettings(options, zone));
  return MakeServerOf(settings);
}

Result<int64_t> GetRetries(const Properties& options, const Option<int64_t>& option) {
  ARROW_ASSIGN_OR_RAISE(const int64_t retries, options.Get(option));
  if (retries >= 0) return std::min<int64_t>(retries, INT32_MAX);
  return ErrorAt(options.SpanOf(option), "'{}' cannot be negative", option.name);
}

Result<JdbcTable> JdbcTable::Make(const TableContext& context) {
  const Properties& options = context.table.definition.options;
  ARROW_ASSIGN_OR_RAISE(const ServerSettings settings, ReadServerSettings(options, context.zone));
  const JdbcUrl& url = settings.url;
  JdbcTable table{
      .database = url.database.empty() ? url.user : url.database,
      .server_name =
          options.GetText(option::kServerName.name).value_or(url.hosts.front().ToString()),
      .columns = PhysicalColumns(context.table.definition),
      .zone = context.zone,
      .timeout = settings.timeout};
  ARROW_ASSIGN_OR_RAISE(table.server, MakeServerOf(settings));
  ARROW_ASSIGN_OR_RAISE(const std::string name, options.Get(option::kTableName));
  ARROW_ASSIGN_OR_RAISE(table.name, Locate(table.dialect().NormalizeTableName(name),
                                           options.SpanOf(option::kTableName)));
  // Tables of one name in two schemas are two tables.
  const std::string schema = url.scheme == "mysql" || table.name.find('.') != std::string::npos
                                 ? ""
                                 : url.parameters.GetText("currentSchema").value_or("public") + ".";
  table.identity = fmt::format("jdbc:{}:{}.{}{}", url.scheme, table.database, schema, table.name);
  for (const Field& column : table.columns) {
    ARROW_RETURN_NOT_OK(CheckColumnType(column, *table.server));
  }
  return table;
}

Result<StoredTable> JdbcTable::Describe(Connection& connection) const {
  ARROW_ASSIGN_OR_RAISE(std::optional<StoredTable> found, dialect().FindTable(connection, name));
  if (found) return *std::move(found);
  ARROW_ASSIGN_OR_RAISE(std::vector<std::string> names, dialect().ListTables(connection));
  for (std::string& each : names) {
    each = dialect().TableNameInCatalog(each);
    if (each.starts_with("public.") && !name.starts_with("public.")) each.erase(0, 7);
  }
  return Error(
      "database '{}' of {} has no table '{}' that the account may use, and Inlet creates none{}",
      Excerpt(database), server->name(), Excerpt(name), DidYouMean(name, names));
}

}  // namespace inlet::jdbc
