#include "connectors/jdbc/postgres/postgres_server.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "connectors/jdbc/postgres/postgres_connection.h"
#include "connectors/jdbc/postgres/postgres_dialect.h"
#include "types/time_text.h"

namespace inlet::jdbc {
namespace {

const Option<std::string> kPgSsl{{.name = "ssl", .choices = {"true", "false", ""}}};
const Option<std::string> kPgSslMode{
    {.name = "sslmode",
     .old_names = {"sslMode"},
     .choices = {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"}}};
const Option<std::string> kPgSslFactory{
    {.name = "sslfactory",
     .choices = {"org.postgresql.ssl.LibPQFactory", "org.postgresql.ssl.NonValidatingFactory"}}};
const Option<std::string> kPgServerType{
    {.name = "targetServerType",
     .default_value = "any",
     .choices = {"any", "primary", "master", "secondary", "slave"}}};
const Option<int64_t> kPgConnectSeconds{{.name = "connectTimeout", .default_value = "0"}};
const Option<int64_t> kPgPrepareThreshold{{.name = "prepareThreshold", .default_value = "5"}};
const Option<std::string> kPgSchema{{.name = "currentSchema"}};

/// A PassedParameter means to libpq what it means to pgJDBC.
struct PassedParameter {
  Option<std::string> option;
  const char* keyword;
};

const PassedParameter kPassedParameters[] = {
    {Option<std::string>({.name = "ApplicationName", .old_names = {"applicationName"}}),
     "application_name"},
    {Option<std::string>({.name = "channelBinding", .choices = {"disable", "prefer", "require"}}),
     "channel_binding"},
    {Option<std::string>({.name = "gssEncMode", .choices = {"disable", "prefer", "require"}}),
     "gssencmode"},
    {Option<std::string>({.name = "options"}), "options"},
    {Option<std::string>({.name = "sslcert"}), "sslcert"},
    {Option<std::string>({.name = "sslkey"}), "sslkey"},
    {Option<std::string>({.name = "sslpassword"}), "sslpassword"},
    {Option<std::string>({.name = "sslrootcert"}), "sslrootcert"}};

/// These tune Java code, or ask for what happens anyway.
constexpr std::string_view kHarmlessPostgresParameters =
    "adaptiveFetch assumeMinServerVersion autosave binaryTransfer cancelSignalTimeout "
    "defaultRowFetchSize hostRecheckSeconds loadBalanceHosts loggerLevel loginTimeout "
    "preparedStatementCacheQueries preparedStatementCacheSizeMiB receiveBufferSize "
    "reWriteBatchedInserts sendBufferSize socketTimeout stringtype tcpKeepAlive tcpNoDelay "
    // Scripts copy these from MySQL's URLs, and pgJDBC does not know them.
    "allowMultiQueries allowPublicKeyRetrieval autoReconnect characterEncoding charSet "
    "rewriteBatchedStatements serverTimezone TimeZone tinyInt1isBit useSSL useUnicode "
    "zeroDateTimeBehavior";

Status CheckPostgresParameters(const JdbcUrl& url) {
  OptionList applied = {&kPgSsl,        &kPgSslMode,        &kPgSslFactory,
                        &kPgServerType, &kPgConnectSeconds, &kPgPrepareThreshold,
                        &kPgSchema};
  for (const PassedParameter& passed : kPassedParameters) applied.push_back(&passed.option);
  return url.CheckParameters(applied, kHarmlessPostgresParameters);
}

Result<std::string> ReadPostgresSslMode(const Properties& parameters) {
  ARROW_ASSIGN_OR_RAISE(const auto mode, parameters.Find(kPgSslMode));
  ARROW_ASSIGN_OR_RAISE(const auto uses_ssl, parameters.Find(kPgSsl));
  ARROW_ASSIGN_OR_RAISE(const auto factory, parameters.Find(kPgSslFactory));
  if (mode) return *mode;
  if (uses_ssl.value_or("false") == "false") return "prefer";
  return factory.value_or("").ends_with("NonValidatingFactory") ? "require" : "verify-full";
}

/// PostgreSQL reads `GMT+08:00` as POSIX does, with the sign the other way round.
std::string PostgresZoneName(const TimeZone& zone) {
  const std::string& id = zone.id();
  const bool is_region = id.find('/') != std::string::npos || id == "EST5EDT" || id == "CST6CDT" ||
                         id == "MST7MDT" || id == "PST8PDT";
  const bool is_fixed = id.size() == 1 || id.starts_with("UT") || id.starts_with("GMT") ||
                        id.starts_with('+') || id.starts_with('-');
  if (is_region || !is_fixed) return id;
  std::string name = "UTC";
  AppendOffset(-zone.OffsetAtInstant(0), ":", &name);
  return name;
}

class PostgresServer : public Server {
 public:
  explicit PostgresServer(PostgresSettings settings) : settings_(std::move(settings)) {}

  const Dialect& dialect() const override { return PostgresDialect(); }

  std::string name() const override {
    std::vector<std::string> hosts;
    for (const JdbcUrl::Host& host : settings_.hosts) hosts.push_back(host.ToString());
    return fmt::format("PostgreSQL at {}", fmt::join(hosts, ","));
  }

  // If all hosts fail, one that may come back is worth waiting for.
  Result<std::unique_ptr<Connection>> Connect(Use use) const override {
    Status failure;
    for (const JdbcUrl::Host& host : settings_.hosts) {
      auto connection = ConnectToPostgres(settings_, host, use);
      if (connection.ok()) return connection;
      if (!IsTransient(failure)) failure = connection.status();
    }
    return failure;
  }

 private:
  const PostgresSettings settings_;
};

}  // namespace

Result<std::shared_ptr<const Server>> MakePostgresServer(const ServerSettings& settings) {
  const JdbcUrl& url = settings.url;
  const Properties& parameters = url.parameters;
  ARROW_RETURN_NOT_OK(CheckPostgresParameters(url));
  if (!settings.authority.empty() || !settings.certificate.empty() || !settings.key.empty()) {
    return Error(
        "'inlet.mysql.ssl.*' is for MySQL; give PostgreSQL's files in the URL, as sslrootcert, "
        "sslcert and sslkey");
  }
  PostgresSettings own{.hosts = url.hosts,
                       .keywords = {{"dbname", url.database},
                                    {"user", url.user},
                                    {"password", url.password},
                                    {"client_encoding", "UTF8"},
                                    {"application_name", "inlet"},
                                    {"gssencmode", "disable"},
                                    {"keepalives_idle", "60"},
                                    {"keepalives_interval", "10"}},
                       .session = {{"TimeZone", PostgresZoneName(settings.zone)}},
                       .timeout = settings.timeout,
                       .lock_timeouts = LockTimeouts::Of(settings)};
  for (const auto& [option, keyword] : kPassedParameters) {
    ARROW_ASSIGN_OR_RAISE(const auto value, parameters.Find(option));
    if (value) own.keywords[keyword] = *value;
  }
  ARROW_ASSIGN_OR_RAISE(own.keywords["sslmode"], ReadPostgresSslMode(parameters));
  ARROW_ASSIGN_OR_RAISE(const std::string type, parameters.Get(kPgServerType));
  const bool wants_primary = type == "primary" || type == "master";
  own.keywords["target_session_attrs"] = type == "any"   ? "any"
                                         : wants_primary ? "primary"
                                                         : "standby";
  ARROW_ASSIGN_OR_RAISE(const auto schema, parameters.Find(kPgSchema));
  if (schema) own.session["search_path"] = *schema;
  ARROW_ASSIGN_OR_RAISE(const int64_t seconds, parameters.Get(kPgConnectSeconds));
  own.connect_timeout = seconds > 0 ? std::chrono::seconds(std::min<int64_t>(seconds, INT32_MAX))
                                    : DefaultConnectTimeout(settings);
  ARROW_ASSIGN_OR_RAISE(const int64_t threshold, parameters.Get(kPgPrepareThreshold));
  own.keeps_statements = threshold != 0;
  return std::make_shared<PostgresServer>(std::move(own));
}

}  // namespace inlet::jdbc
