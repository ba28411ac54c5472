#include "mysql/client/connection.h"

#include <fcntl.h>
#include <mariadb/errmsg.h>
#include <mariadb/mysql.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace inlet::mysql {
namespace {

constexpr int kAccessDenied = 1045;

bool MayPass(int error) {
  static const std::set<int> errors = {
      // The server lacks memory, threads, disk space or connections, also for this account.
      1021, 1037, 1040, 1041, 1135, 1203, 1226,
      // It is starting, shutting down, in offline mode, or out of its Galera cluster.
      1047, 1053, 1077, 1079, 1080, 3032, 3168,
      // The session or the query was killed, timed out, or met a lock or a change of the table.
      1028, 1152, 1184, 1205, 1213, 1317, 1412, 1615, 1684, 1927, 1969, 3024, 3169, 4031,
      // The network failed, as the server sees it.
      1042, 1043, 1154, 1155, 1156, 1157, 1158, 1159, 1160, 1161, 1189, 1190,
      // ProxySQL has no server to send the query to.
      9001, 9002,
      // The network failed, as the library sees it. The last three are for the middle of a login.
      CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR, CR_IPSOCK_ERROR, CR_UNKNOWN_HOST,
      CR_SERVER_GONE_ERROR, CR_SERVER_LOST, CR_SERVER_LOST_EXTENDED, CR_ERR_NET_READ,
      CR_ERR_NET_WRITE, CR_SSL_CONNECTION_ERROR, CR_SERVER_HANDSHAKE_ERR, CR_AUTH_PLUGIN_ERR};
  return errors.contains(error);
}

// The time-outs keep the server waiting for a reader whose sink has stalled.
constexpr std::string_view kSessionSettings =
    "SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', autocommit = 1, "
    "sql_select_limit = 18446744073709551615, sql_big_selects = 1, "
    "wait_timeout = 2000000, net_write_timeout = 2000000"
    "/*!50708 , max_execution_time = 0 */ /*!80003 , information_schema_stats_expiry = 0 */"
    "/*!80030 , show_gipk_in_create_table_and_information_schema = ON */"
    "/*M!100101 , max_statement_time = 0 */";

MYSQL* NewHandle() {
  [[maybe_unused]] static const int started = mysql_library_init(0, nullptr, nullptr);
  MYSQL* handle = mysql_init(nullptr);
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

void SetSeconds(MYSQL* handle, mysql_option option, Duration time) {
  const auto seconds = static_cast<unsigned>(
      std::clamp<int64_t>(std::chrono::ceil<std::chrono::seconds>(time).count(), 1, 2'000'000));
  mysql_options(handle, option, &seconds);
}

/// The start of the library's MARIADB_TLS, whose header needs others that it does not install.
struct TlsSession {
  void* data;
  void* transport;
  const SSL* ssl;
};

/// The library passes nothing of ours to its callback, which runs inside mysql_real_connect.
thread_local struct {
  const Endpoint* endpoint = nullptr;
  MYSQL* handle = nullptr;
  long verdict = X509_V_OK;
} handshake;

/// The library's own check has no mode without the name, and skips the name on loopback.
int RejectsCertificate(const TlsSession* session, unsigned /*flags*/) {
  if (handshake.endpoint->tls == TlsMode::kRequired) {
    handshake.handle->net.tls_verify_status = 0;
    return 0;
  }
  X509* certificate = SSL_get0_peer_certificate(session->ssl);
  const char* host = handshake.endpoint->host.c_str();
  long& verdict = handshake.verdict;
  verdict = certificate != nullptr ? SSL_get_verify_result(session->ssl) : X509_V_ERR_UNSPECIFIED;
  if (verdict == X509_V_OK && handshake.endpoint->tls == TlsMode::kVerifyIdentity &&
      X509_check_ip_asc(certificate, host, 0) != 1 &&
      X509_check_host(certificate, host, 0, 0, nullptr) != 1) {
    verdict = X509_V_ERR_HOSTNAME_MISMATCH;
  }
  return verdict == X509_V_OK ? 0 : 1;
}

void SetTls(MYSQL* handle, const Endpoint& endpoint) {
  const my_bool uses_tls = endpoint.tls != TlsMode::kDisabled;
  // Only when it is to verify does the library leave a server without TLS before it logs in.
  const my_bool insists = endpoint.tls >= TlsMode::kRequired;
  mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &uses_tls);
  mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &insists);
  if (insists) mysql_optionsv(handle, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, RejectsCertificate);
  if (!endpoint.tls_versions.empty()) {
    mysql_options(handle, MYSQL_OPT_TLS_VERSION, endpoint.tls_versions.c_str());
  }
  if (endpoint.tls >= TlsMode::kVerifyCa) {
    const bool is_given = !endpoint.authority.empty();
    mysql_options(handle, MYSQL_OPT_SSL_CA,
                  is_given ? endpoint.authority.c_str() : X509_get_default_cert_file());
  }
  if (uses_tls && !endpoint.certificate.empty()) {
    mysql_options(handle, MYSQL_OPT_SSL_CERT, endpoint.certificate.c_str());
    mysql_options(handle, MYSQL_OPT_SSL_KEY, endpoint.key.c_str());
  }
}

/// The server chooses how to log in, so the ways that show the password are only for certain TLS.
void RestrictLogins(MYSQL* handle, const Endpoint& endpoint) {
  const bool has_tls = endpoint.tls >= TlsMode::kRequired;
  std::string plugins = "mysql_native_password,client_ed25519,parsec,auth_gssapi_client";
  if (has_tls || endpoint.retrieves_public_key) {
    plugins += ",caching_sha2_password,sha256_password";
  } else {
    mysql_options(handle, MYSQL_DEFAULT_AUTH, "mysql_native_password");
  }
  if (has_tls) plugins += ",mysql_clear_password,dialog";
  mysql_options(handle, MARIADB_OPT_RESTRICTED_AUTH, plugins.c_str());
}

}  // namespace

bool IsDenial(int error) {
  // To a database, a table or a column, and for want of a global privilege.
  constexpr int kDenials[] = {1044, kAccessDenied, 1142, 1143, 1227};
  return std::ranges::count(kDenials, error) > 0;
}

std::string Endpoint::ToString() const {
  return fmt::format("MySQL at {}:{}", Excerpt(host), port);
}

Connection::Connection(std::string name) : name_(std::move(name)), handle_(NewHandle()) {}

Connection::~Connection() {
  mysql_close(handle_);
  if (socket_ >= 0) close(socket_);
}

Result<std::unique_ptr<Connection>> Connection::LogIn(const Endpoint& endpoint, Duration silence) {
  std::unique_ptr<Connection> self(new Connection(endpoint.ToString()));
  MYSQL* handle = self->handle_;
  // Else `localhost` would mean a Unix socket, and a server could ask for this host's files.
  const unsigned tcp = MYSQL_PROTOCOL_TCP;
  const unsigned off = 0;
  const size_t most_packet_bytes = (size_t{1} << 30) + 1024;
  mysql_options(handle, MYSQL_OPT_PROTOCOL, &tcp);
  mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_options(handle, MYSQL_OPT_MAX_ALLOWED_PACKET, &most_packet_bytes);
  mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  SetSeconds(handle, MYSQL_OPT_CONNECT_TIMEOUT, endpoint.connect_timeout);
  SetSeconds(handle, MYSQL_OPT_READ_TIMEOUT, silence);
  SetSeconds(handle, MYSQL_OPT_WRITE_TIMEOUT, silence);
  SetTls(handle, endpoint);
  RestrictLogins(handle, endpoint);
  handshake = {.endpoint = &endpoint, .handle = handle};
  const char* database = endpoint.database.empty() ? nullptr : endpoint.database.c_str();
  if (mysql_real_connect(handle, endpoint.host.c_str(), endpoint.user.c_str(),
                         endpoint.password.c_str(), database, endpoint.port, nullptr,
                         0) == nullptr) {
    if (handshake.verdict != X509_V_OK) {
      return Error("the certificate of {} is not trusted: {}; see 'inlet.mysql.ssl.ca' and '{}'",
                   self->name_, X509_verify_cert_error_string(handshake.verdict),
                   endpoint.tls_option);
    }
    const auto offers = handle->server_capabilities;
    const bool lacks_tls = offers != 0 && (offers & CLIENT_SSL) == 0;
    if (lacks_tls && endpoint.tls >= TlsMode::kRequired) {
      return Error("{} does not offer TLS, which the table's options require", self->name_);
    }
    if (self->error_number() == CR_PLUGIN_NOT_ALLOWED) {
      if (lacks_tls || endpoint.tls != TlsMode::kPreferred) {
        return Error(
            "{} asks for a login that would not protect the password, so it was not sent: {} Use "
            "TLS, with '{}' = 'REQUIRED', or an account with another plugin",
            self->name_, Excerpt(mysql_error(handle), 600), endpoint.tls_option);
      }
      Endpoint secure = endpoint;
      secure.tls = TlsMode::kRequired;
      return LogIn(secure, silence);
    }
    const Status failure = self->Failure();
    if (self->error_number() == kAccessDenied) {
      return Error("{}; check 'username' and 'password', and whether the account requires TLS",
                   failure.message());
    }
    return failure.WithMessage("cannot connect to ", failure.message());
  }
  self->socket_ = fcntl(mysql_get_socket(handle), F_DUPFD_CLOEXEC, 0);
  return self;
}

Result<std::unique_ptr<Connection>> Connection::Open(const Endpoint& endpoint, Duration silence) {
  ARROW_ASSIGN_OR_RAISE(std::unique_ptr<Connection> self, LogIn(endpoint, silence));
  ARROW_RETURN_NOT_OK(self->Query(kSessionSettings));
  ARROW_RETURN_NOT_OK(self->Query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
  return self;
}

Status Connection::Stream(std::string_view sql, const std::function<Result<bool>(RawRow)>& visit) {
  if (mysql_real_query(handle_, sql.data(), sql.size()) != 0) return Failure();
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_use_result(handle_),
                                                                        mysql_free_result);
  std::vector<std::string_view> row(result ? mysql_num_fields(result.get()) : 0);
  while (const MYSQL_ROW values = result ? mysql_fetch_row(result.get()) : nullptr) {
    const unsigned long* sizes = mysql_fetch_lengths(result.get());
    for (size_t index = 0; index < row.size(); ++index) row[index] = {values[index], sizes[index]};
    const Result<bool> goes_on = visit(row);
    if (goes_on.ok() && *goes_on) continue;
    Cancel();  // Freeing the result would read all the rest.
    return goes_on.status();
  }
  return error_number() == 0 ? Status::OK() : Failure();
}

Result<std::vector<TextRow>> Connection::Query(std::string_view sql) {
  std::vector<TextRow> rows;
  ARROW_RETURN_NOT_OK(Stream(sql, [&](RawRow row) {
    rows.emplace_back(row.begin(), row.end());
    return true;
  }));
  return rows;
}

Result<std::string> Connection::QueryValue(std::string_view sql) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<TextRow> rows, Query(sql));
  return rows.empty() ? "" : rows[0].at(0);
}

Status Connection::SendCommand(int command, std::string_view arguments) {
  const int failed = handle_->methods->db_command(
      handle_, static_cast<enum_server_command>(command), arguments.data(), arguments.size(),
      /*skip_check=*/1, nullptr);
  return failed == 0 ? Status::OK() : Failure();
}

Result<std::string_view> Connection::ReadPacket() {
  const unsigned long size = mysql_net_read_packet(handle_);
  if (size == packet_error) return Failure();
  return std::string_view(reinterpret_cast<const char*>(handle_->net.read_pos), size);
}

void Connection::Cancel() {
  is_cancelled_ = true;
  // Closing must reset the connection. After a plain close, a server that had filled the window
  // waits on it for minutes, and keeps its binlog file from being purged.
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket_, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  shutdown(socket_, SHUT_RDWR);
}

int Connection::error_number() const { return static_cast<int>(mysql_errno(handle_)); }

std::string_view Connection::sql_state() const { return mysql_sqlstate(handle_); }

bool Connection::lacks_table() const { return error_number() == 1049 || error_number() == 1146; }

Status Connection::Failure() const { return Failure(error_number(), mysql_error(handle_)); }

Status Connection::Failure(int error, const char* message) const {
  const Status failure = Error("{}: {} (error {})", name_, Excerpt(message, 600), error);
  return MayPass(error) ? MarkTransient(failure) : failure;
}

}  // namespace inlet::mysql
