#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/units.h"

struct st_mysql;

namespace inlet::mysql {

/// As Connector/J's `sslMode`, from the least to the most.
enum class TlsMode { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };

struct Endpoint {
  std::string host;
  int port = 3306;
  std::string user;
  std::string password;
  /// The session starts in this database, if there is one.
  std::string database;
  Duration connect_timeout{30'000};
  TlsMode tls = TlsMode::kPreferred;
  /// PEM files, or empty. Without an authority, the system's are trusted.
  std::string authority;
  std::string certificate;
  std::string key;
  /// Such as `TLSv1.2,TLSv1.3`, or empty for the library's choice.
  std::string tls_versions;
  /// Whether, without TLS, the password may be encrypted with a key that the server sends.
  bool retrieves_public_key = true;
  /// Messages give this as the name by which the user sets `tls`.
  std::string tls_option = "jdbc.properties.sslMode";

  /// `MySQL at host:port`.
  std::string ToString() const;
};

/// A RawRow is the columns of a result's row; a NULL has no data pointer.
using RawRow = std::span<const std::string_view>;
/// A TextRow is like a RawRow, with NULL as "".
using TextRow = std::vector<std::string>;

/// Returns whether MySQL's error number says that the account lacks a privilege.
bool IsDenial(int error);

/// A Connection is one session. One thread, but for Cancel. An error that may pass, such as a lost
/// connection, is transient.
class Connection {
 public:
  /// Starts a session with the server's own settings. A server that sends nothing for `silence` is
  /// taken to be lost.
  static Result<std::unique_ptr<Connection>> LogIn(const Endpoint& endpoint, Duration silence);
  /// Open is like LogIn, but the session is in UTC, has no SQL mode, and never times out.
  static Result<std::unique_ptr<Connection>> Open(const Endpoint& endpoint, Duration silence);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  Result<std::vector<TextRow>> Query(std::string_view sql);
  /// Returns the first column of the first row, or "".
  Result<std::string> QueryValue(std::string_view sql);
  /// Gives rows as they arrive. If `visit` returns false or fails, the connection is cancelled.
  Status Stream(std::string_view sql, const std::function<Result<bool>(RawRow)>& visit);

  /// For the commands that the library has no call for.
  Status SendCommand(int command, std::string_view arguments);
  /// Valid until the next call.
  Result<std::string_view> ReadPacket();

  /// Makes the call under way, and all later ones, fail.
  void Cancel();
  bool is_cancelled() const { return is_cancelled_; }
  /// MySQL's number for the last failure.
  int error_number() const;
  /// Returns its SQLSTATE.
  std::string_view sql_state() const;
  /// Returns whether that was for a table or a database that does not exist.
  bool lacks_table() const;
  bool was_denied() const { return IsDenial(error_number()); }

 private:
  friend class PreparedStatement;

  explicit Connection(std::string name);
  Status Failure() const;
  Status Failure(int error, const char* message) const;

  const std::string name_;
  st_mysql* const handle_;
  /// A duplicate, which stays open when the library closes its own.
  int socket_ = -1;
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace inlet::mysql
