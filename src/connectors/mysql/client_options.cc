#include "connectors/mysql/client_options.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"

namespace inlet::mysql {
namespace {

const Option<std::string> kHostname({.name = "hostname", .help = "The server's name or address."});
const Option<int64_t> kPort({.name = "port", .default_value = "3306", .help = "Its port."});
const Option<std::string> kUsername({
    .name = "username",
    .help = "An account with SELECT, REPLICATION SLAVE and REPLICATION CLIENT.",
});
const Option<std::string> kPassword({.name = "password", .help = "Its password."});
const Option<Duration> kConnectTimeout({
    .name = "connect.timeout",
    .default_value = "30 s",
    .help = "How long to wait for a connection.",
});
const Option<std::string> kSslMode({
    .name = "jdbc.properties.sslMode",
    .old_names = {"debezium.database.ssl.mode"},
    .choices = {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"},
    .help = "How much TLS to insist on. By default PREFERRED, or VERIFY_CA with an authority.",
});
const Option<bool> kUseSsl({
    .name = "jdbc.properties.useSSL",
    .help = "Without 'sslMode', false means DISABLED.",
});
const Option<bool> kRequireSsl({
    .name = "jdbc.properties.requireSSL",
    .default_value = "false",
    .help = "Without 'sslMode', true means REQUIRED.",
});
const Option<bool> kVerifyServer({
    .name = "jdbc.properties.verifyServerCertificate",
    .default_value = "false",
    .help = "Without 'sslMode', true means VERIFY_CA.",
});
const Option<std::string> kAuthority({
    .name = "inlet.mysql.ssl.ca",
    .help = "A PEM file of the authorities to trust. By default, the system's.",
});
const Option<std::string> kCertificate({
    .name = "inlet.mysql.ssl.cert",
    .help = "A PEM file of the client's certificate.",
});
const Option<std::string> kPrivateKey({
    .name = "inlet.mysql.ssl.key",
    .help = "A PEM file of its key, if that is not in the same file.",
});

/// They tune Java code, or say what Inlet does anyway. A final dot stands for any suffix.
constexpr std::string_view kHarmlessJdbcKeys =
    "allowPublicKeyRetrieval autoReconnect characterEncoding characterSetResults connectTimeout "
    "connectionTimeZone failOverReadOnly maxReconnects rewriteBatchedStatements serverTimezone "
    "socketTimeout tcpKeepAlive tinyInt1isBit useCursorFetch useInformationSchema useUnicode "
    "nullCatalogMeansCurrent zeroDateTimeBehavior";
constexpr std::string_view kHarmlessDebeziumKeys =
    "binlog.buffer.size connect. database.history database.history. database.serverTimezone "
    "database.connectionTimeZone database.allowPublicKeyRetrieval database.characterEncoding "
    "database.server.name database.tinyInt1isBit decimal.handling.mode heartbeat.interval.ms "
    "include.schema.changes include.query inconsistent.schema.handling.mode max. "
    "min.row.count.to.stream.results poll.interval.ms schema.history. snapshot.fetch.size "
    "snapshot.locking.mode snapshot.lock.timeout.ms snapshot.max.threads tombstones.on.delete";

bool IsListed(std::string_view key, std::string_view list) {
  return std::ranges::any_of(SplitText(list, ' '), [&](const std::string& entry) {
    return entry.ends_with('.') ? key.starts_with(entry) : EqualsIgnoreCase(key, entry);
  });
}

Result<TlsMode> ReadTlsMode(const Properties& options, bool has_authority) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> mode, options.Find(kSslMode));
  if (mode) {
    return static_cast<TlsMode>(std::ranges::find(kSslMode.choices, *mode) -
                                kSslMode.choices.begin());
  }
  ARROW_ASSIGN_OR_RAISE(const std::optional<bool> uses, options.Find(kUseSsl));
  ARROW_ASSIGN_OR_RAISE(const bool is_required, options.Get(kRequireSsl));
  ARROW_ASSIGN_OR_RAISE(const bool verifies, options.Get(kVerifyServer));
  if (uses == false) return TlsMode::kDisabled;
  if (verifies || has_authority) return TlsMode::kVerifyCa;
  return is_required ? TlsMode::kRequired : TlsMode::kPreferred;
}

}  // namespace

OptionList ClientOptions() {
  return {&kHostname, &kPort,       &kUsername,     &kPassword,  &kConnectTimeout, &kSslMode,
          &kUseSsl,   &kRequireSsl, &kVerifyServer, &kAuthority, &kCertificate,    &kPrivateKey};
}

Result<Endpoint> ReadEndpoint(const Properties& options) {
  Endpoint endpoint;
  ARROW_ASSIGN_OR_RAISE(const std::string host, options.Get(kHostname));
  endpoint.host = Trim(host);
  if (endpoint.host.empty() || std::ranges::count(endpoint.host, ':') == 1 ||
      endpoint.host.find_first_of("/@,; ") != std::string::npos) {
    return ErrorAt(options.SpanOf(kHostname),
                   "'hostname' is one server's name or address alone; give its port as 'port'");
  }
  ARROW_ASSIGN_OR_RAISE(const int64_t port, options.Get(kPort));
  if (port < 1 || port > 65'535) return ErrorAt(options.SpanOf(kPort), "'port' must be 1 to 65535");
  endpoint.port = static_cast<int>(port);
  ARROW_ASSIGN_OR_RAISE(endpoint.user, options.Get(kUsername));
  ARROW_ASSIGN_OR_RAISE(endpoint.password, options.Get(kPassword));
  ARROW_ASSIGN_OR_RAISE(endpoint.connect_timeout, options.Get(kConnectTimeout));
  endpoint.authority = options.GetText(kAuthority.name).value_or("");
  endpoint.certificate = options.GetText(kCertificate.name).value_or("");
  endpoint.key = options.GetText(kPrivateKey.name).value_or(endpoint.certificate);
  ARROW_ASSIGN_OR_RAISE(endpoint.tls, ReadTlsMode(options, !endpoint.authority.empty()));
  return endpoint;
}

Status CheckLibraryKeys(const Properties& options, const OptionList& applied) {
  for (const auto& [prefix, harmless] : {std::pair("jdbc.properties.", kHarmlessJdbcKeys),
                                         std::pair("debezium.", kHarmlessDebeziumKeys)}) {
    const Properties own = options.WithoutPrefix(prefix);
    for (const auto& [name, entry] : own.entries()) {
      const std::string key = prefix + name;
      std::vector<std::string> known;
      for (const OptionSpec* option : applied) {
        known.push_back(option->name);
        known.insert(known.end(), option->old_names.begin(), option->old_names.end());
      }
      if (IsListed(name, harmless) || std::ranges::count(known, key) > 0) continue;
      if (ToLower(name).find("store") != std::string::npos) {
        return ErrorAt(entry.key_span,
                       "option '{}' is not supported: Java's key stores are not read. Export PEM "
                       "files (keytool -exportcert -rfc) and give them as '{}', '{}' and '{}'",
                       Excerpt(key), kAuthority.name, kCertificate.name, kPrivateKey.name);
      }
      return ErrorAt(entry.key_span, "option '{}' is not supported; remove it{}", Excerpt(key),
                     DidYouMean(key, known));
    }
  }
  return Status::OK();
}

}  // namespace inlet::mysql
