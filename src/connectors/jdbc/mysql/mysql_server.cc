#include "connectors/jdbc/mysql/mysql_server.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/jdbc/mysql/mysql_connection.h"
#include "connectors/jdbc/mysql/mysql_dialect.h"

namespace inlet::jdbc {
namespace {

const Option<std::string> kMysqlSslMode{
    {.name = "sslMode",
     .choices = {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"}}};
const Option<bool> kMysqlUseSsl{{.name = "useSSL", .old_names = {"useSsl", "usessl"}}};
const Option<bool> kMysqlRequireSsl{{.name = "requireSSL", .default_value = "false"}};
const Option<bool> kMysqlVerify{{.name = "verifyServerCertificate", .default_value = "false"}};
const Option<std::string> kMysqlTlsVersions{
    {.name = "tlsVersions", .old_names = {"enabledTLSProtocols"}, .default_value = ""}};
const Option<bool> kMysqlKeyRetrieval{{.name = "allowPublicKeyRetrieval", .default_value = "true"}};
const Option<int64_t> kMysqlConnectMillis{{.name = "connectTimeout", .default_value = "0"}};
const Option<std::string> kMysqlZone{{.name = "connectionTimeZone",
                                      .old_names = {"serverTimezone", "serverTimeZone"},
                                      .default_value = "LOCAL"}};
const Option<bool> kMysqlKeepsInstants{{.name = "preserveInstants", .default_value = "true"}};
const Option<std::string> kMysqlZeroDates{
    {.name = "zeroDateTimeBehavior",
     .default_value = "EXCEPTION",
     .choices = {"EXCEPTION", "CONVERT_TO_NULL", "convertToNull", "ROUND"}}};
const Option<bool> kMysqlTinyBooleans{{.name = "tinyInt1isBit", .default_value = "true"}};
const Option<bool> kMysqlStrict{{.name = "jdbcCompliantTruncation", .default_value = "true"}};

/// These tune Java code, or ask for what happens anyway.
constexpr std::string_view kHarmlessMysqlParameters =
    // Connecting, and connecting again.
    "autoReconnect autoReconnectForPools connectionAttributes createDatabaseIfNotExist "
    "failOverReadOnly initialTimeout interactiveClient maxAllowedPacket maxReconnects "
    "netTimeoutForStreamingResults socketTimeout tcpKeepAlive tcpNoDelay tcpRcvBuf tcpSndBuf "
    "useCompression "
    // Statements, and their caches.
    "allowLoadLocalInfile allowMultiQueries allowUrlInLocalInfile autoDeserialize cachePrepStmts "
    "cacheResultSetMetadata cacheServerConfiguration defaultFetchSize elideSetAutoCommits "
    "maintainTimeStats prepStmtCacheSize prepStmtCacheSqlLimit rewriteBatchedStatements "
    "useAffectedRows useCursorFetch useLocalSessionState useLocalTransactionState "
    "useServerPrepStmts "
    // JDBC's view of the dictionary.
    "databaseTerm nullCatalogMeansCurrent nullDatabaseMeansCurrent nullNamePatternMatchesAll "
    "useInformationSchema useOldAliasMetadataBehavior "
    // Text always travels as utf8mb4, and the declared type decides a value's form.
    "characterEncoding characterSetResults charset connectionCollation noDatetimeStringSync "
    "transformedBitIsBoolean useJDBCCompliantTimezoneShift useLegacyDatetimeCode useTimezone "
    "useUnicode yearIsDateType";

Status CheckMysqlParameters(const JdbcUrl& url) {
  for (const auto& [name, entry] : url.parameters.entries()) {
    if (ToLower(name).find("keystore") == std::string::npos) continue;
    return Error(
        "the URL's parameter '{}' is not supported: Java's key stores are not read. Export PEM "
        "files (keytool -exportcert -rfc) and give them as the options 'inlet.mysql.ssl.ca', "
        "'inlet.mysql.ssl.cert' and 'inlet.mysql.ssl.key'",
        Excerpt(name));
  }
  return url.CheckParameters(
      {&kMysqlSslMode, &kMysqlUseSsl, &kMysqlRequireSsl, &kMysqlVerify, &kMysqlTlsVersions,
       &kMysqlKeyRetrieval, &kMysqlConnectMillis, &kMysqlZone, &kMysqlKeepsInstants,
       &kMysqlZeroDates, &kMysqlTinyBooleans, &kMysqlStrict},
      kHarmlessMysqlParameters);
}

/// Connector/J also takes `yes` and `no` for a boolean.
ServerSettings WithPlainBooleans(ServerSettings settings) {
  Properties& parameters = settings.url.parameters;
  for (const Option<bool>* option :
       {&kMysqlUseSsl, &kMysqlRequireSsl, &kMysqlVerify, &kMysqlKeyRetrieval, &kMysqlKeepsInstants,
        &kMysqlTinyBooleans, &kMysqlStrict}) {
    const Properties::Entry* entry = parameters.FindEntry(*option);
    const std::string value = entry != nullptr ? ToLower(entry->value) : "";
    if (value != "yes" && value != "no") continue;
    for (const std::string& name : option->old_names) parameters.Erase(name);
    parameters.Set(option->name, value == "yes" ? "true" : "false");
  }
  return settings;
}

Result<mysql::TlsMode> ReadMysqlTlsMode(const Properties& parameters, bool has_authority) {
  using mysql::TlsMode;
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> mode, parameters.Find(kMysqlSslMode));
  const std::vector<std::string>& modes = kMysqlSslMode.choices;
  if (mode) return static_cast<TlsMode>(std::ranges::find(modes, *mode) - modes.begin());
  ARROW_ASSIGN_OR_RAISE(const std::optional<bool> uses, parameters.Find(kMysqlUseSsl));
  ARROW_ASSIGN_OR_RAISE(const bool is_required, parameters.Get(kMysqlRequireSsl));
  ARROW_ASSIGN_OR_RAISE(const bool verifies, parameters.Get(kMysqlVerify));
  if (uses == false) return TlsMode::kDisabled;
  if (verifies || has_authority) return TlsMode::kVerifyCa;
  return is_required ? TlsMode::kRequired : TlsMode::kPreferred;
}

Result<mysql::Endpoint> ReadMysqlEndpoint(const ServerSettings& settings) {
  const JdbcUrl& url = settings.url;
  if (url.hosts.size() > 1) {
    return Error("a MySQL URL with several hosts is not supported; give one address");
  }
  mysql::Endpoint endpoint{.host = url.hosts[0].name,
                           .port = url.hosts[0].port,
                           .user = url.user,
                           .password = url.password,
                           .database = url.database,
                           .authority = settings.authority,
                           .certificate = settings.certificate,
                           .key = settings.key.empty() ? settings.certificate : settings.key,
                           .tls_option = kMysqlSslMode.name};
  const Properties& parameters = url.parameters;
  ARROW_ASSIGN_OR_RAISE(const int64_t millis, parameters.Get(kMysqlConnectMillis));
  endpoint.connect_timeout = millis > 0 ? Duration(millis) : DefaultConnectTimeout(settings);
  ARROW_ASSIGN_OR_RAISE(endpoint.tls, ReadMysqlTlsMode(parameters, !settings.authority.empty()));
  ARROW_ASSIGN_OR_RAISE(endpoint.tls_versions, parameters.Get(kMysqlTlsVersions));
  ARROW_ASSIGN_OR_RAISE(endpoint.retrieves_public_key, parameters.Get(kMysqlKeyRetrieval));
  return endpoint;
}

Result<ValueReading> ReadMysqlValueReading(const ServerSettings& settings) {
  using ZeroDate = ValueReading::ZeroDate;
  const Properties& parameters = settings.url.parameters;
  ValueReading reading;
  ARROW_ASSIGN_OR_RAISE(reading.has_tiny_booleans, parameters.Get(kMysqlTinyBooleans));
  ARROW_ASSIGN_OR_RAISE(const std::string zero_dates, parameters.Get(kMysqlZeroDates));
  if (zero_dates != "EXCEPTION") {
    reading.zero_date = zero_dates == "ROUND" ? ZeroDate::kYearOne : ZeroDate::kNull;
  }
  ARROW_ASSIGN_OR_RAISE(const bool keeps_instants, parameters.Get(kMysqlKeepsInstants));
  ARROW_ASSIGN_OR_RAISE(std::string zone, parameters.Get(kMysqlZone));
  std::ranges::replace(zone, ' ', '+');  // A URL's unescaped `+` stands for a space.
  if (!keeps_instants || EqualsIgnoreCase(zone, "LOCAL") || zone == settings.zone.id()) {
    return reading;
  }
  if (EqualsIgnoreCase(zone, "SERVER")) {
    return Error("the URL's '{}=SERVER' is not supported; name the zone", kMysqlZone.name);
  }
  const Result<TimeZone> found = TimeZone::Find(zone);
  if (!found.ok()) return WithContext(found.status(), "the URL's serverTimezone");
  reading.server_zone = *found;
  return reading;
}

class MysqlServer : public Server {
 public:
  MysqlServer(MysqlSettings settings, ValueReading reading)
      : settings_(std::move(settings)), reading_(std::move(reading)) {}

  const Dialect& dialect() const override { return MysqlDialect(); }
  std::string name() const override { return settings_.endpoint.ToString(); }
  ValueReading reading() const override { return reading_; }
  Result<std::unique_ptr<Connection>> Connect(Use use) const override {
    return ConnectToMysql(settings_, use);
  }

 private:
  const MysqlSettings settings_;
  const ValueReading reading_;
};

}  // namespace

Result<std::shared_ptr<const Server>> MakeMysqlServer(const ServerSettings& given) {
  const ServerSettings settings = WithPlainBooleans(given);
  ARROW_RETURN_NOT_OK(CheckMysqlParameters(settings.url));
  if (settings.url.database.empty()) {
    return Error("the URL names no database; write jdbc:mysql://host:port/database");
  }
  ARROW_ASSIGN_OR_RAISE(ValueReading reading, ReadMysqlValueReading(settings));
  MysqlSettings own{.timeout = settings.timeout,
                    .lock_timeouts = LockTimeouts::Of(settings),
                    .local_zone = settings.zone,
                    .server_zone = reading.server_zone};
  ARROW_ASSIGN_OR_RAISE(own.endpoint, ReadMysqlEndpoint(settings));
  ARROW_ASSIGN_OR_RAISE(own.is_strict, settings.url.parameters.Get(kMysqlStrict));
  return std::make_shared<MysqlServer>(std::move(own), std::move(reading));
}

}  // namespace inlet::jdbc
