#include "mysql/client/connection.h"

#include <fcntl.h>
#include <mariadb/mysql.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"

namespace inlet::mysql {
namespace {

constexpr int kAccessDenied = 1045;
constexpr int kTlsError = 2026;

/// Too many connections, a shutdown, a lock that was waited for, a killed session, the network.
constexpr int kPassingErrors[] = {1040, 1053, 1152, 1158,      1159, 1160, 1161,
                                  1203, 1205, 1213, 1317,      1927, 2002, 2003,
                                  2005, 2006, 2013, kTlsError, 2055, 4031, 5014};

// The time-outs keep the server waiting for a reader whose sink has stalled.
constexpr std::string_view kSessionSettings =
    "SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', autocommit = 1, "
    "sql_select_limit = 18446744073709551615, sql_big_selects = 1, "
    "wait_timeout = 2000000, net_write_timeout = 2000000"
    "/*!50708 , max_execution_time = 0 */ /*!80003 , information_schema_stats_expiry = 0 */"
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
  long verdict = X509_V_OK;
} handshake;

/// The library's own check has no mode without the name, and skips the name on loopback.
int RejectsCertificate(const TlsSession* session, unsigned /*flags*/) {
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
  const my_bool verifies = endpoint.tls >= TlsMode::kVerifyCa;
  mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &uses_tls);
  mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
  if (verifies) {
    mysql_optionsv(handle, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, RejectsCertificate);
    const bool is_given = !endpoint.authority.empty();
    mysql_options(handle, MYSQL_OPT_SSL_CA,
                  is_given ? endpoint.authority.c_str() : X509_get_default_cert_file());
  }
  if (uses_tls && !endpoint.certificate.empty()) {
    mysql_options(handle, MYSQL_OPT_SSL_CERT, endpoint.certificate.c_str());
    mysql_options(handle, MYSQL_OPT_SSL_KEY, endpoint.key.c_str());
  }
}

}  // namespace

std::string Endpoint::ToString() const {
  return fmt::format("MySQL at {}:{}", Excerpt(host), port);
}

Connection::Connection(std::string name) : name_(std::move(name)), handle_(NewHandle()) {}

Connection::~Connection() {
  mysql_close(handle_);
  if (socket_ >= 0) close(socket_);
}

Result<std::unique_ptr<Connection>> Connection::Open(const Endpoint& endpoint, Duration silence) {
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
  handshake = {.endpoint = &endpoint};
  if (mysql_real_connect(handle, endpoint.host.c_str(), endpoint.user.c_str(),
                         endpoint.password.c_str(), nullptr, endpoint.port, nullptr,
                         0) == nullptr) {
    if (handshake.verdict != X509_V_OK) {
      return Error(
          "the certificate of {} is not trusted: {}; see 'inlet.mysql.ssl.ca' and "
          "'jdbc.properties.sslMode'",
          self->name_, X509_verify_cert_error_string(handshake.verdict));
    }
    const Status failure = self->Failure();
    if (self->error_number() == kAccessDenied) {
      return Error("{}; check 'username' and 'password', and whether the account requires TLS",
                   failure.message());
    }
    return failure.WithMessage("cannot connect to ", failure.message());
  }
  self->socket_ = fcntl(mysql_get_socket(handle), F_DUPFD_CLOEXEC, 0);
  if (endpoint.tls >= TlsMode::kRequired && mysql_get_ssl_cipher(handle) == nullptr) {
    return Error("{} does not offer TLS, which the table's options require", self->name_);
  }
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

Status Connection::Failure() const {
  const Status failure =
      Error("{}: {} (error {})", name_, Excerpt(mysql_error(handle_), 600), error_number());
  return std::ranges::count(kPassingErrors, error_number()) > 0 ? MarkTransient(failure) : failure;
}

}  // namespace inlet::mysql
