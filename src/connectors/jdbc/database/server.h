#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/units.h"
#include "connectors/jdbc/database/dialect.h"
#include "connectors/jdbc/database/jdbc_url.h"
#include "types/time_zone.h"

namespace inlet::jdbc {

/// Server settings are what a table's or a catalog's options say of the server.
struct ServerSettings {
  /// Its user and password are those of the options, if they give any.
  JdbcUrl url;
  /// A statement that gets no answer for this long is given up.
  Duration timeout{0};
  /// This says that the script has set the timeout.
  bool has_own_timeout = false;
  /// This is `table.local-time-zone`, which stands for the zone of Flink's JVM.
  TimeZone zone;
  /// These are the PEM files of MySQL's TLS, or empty.
  std::string authority;
  std::string certificate;
  std::string key;
};

/// A value reading says how the URL wants values of the database to be understood.
struct ValueReading {
  /// MySQL's driver moves the timestamps that it sends, and the TIMESTAMPs that it gets, between
  /// the local zone and this one.
  std::optional<TimeZone> server_zone;
  enum class ZeroDate { kError, kNull, kYearOne } zero_date = ZeroDate::kError;
  /// This says whether a catalog takes MySQL's TINYINT(1) for BOOLEAN.
  bool has_tiny_booleans = true;
};

/// A server is a database that can be connected to. It is immutable, and making it touches nothing.
class Server {
 public:
  enum class Use {
    /// Every statement is short, so silence for the timeout means that the server is lost.
    kStatements,
    /// This is like kStatements, for a running job. A wait for a lock soon becomes an error, so
    /// that the job's status shows it.
    kWatchedStatements,
    /// A query may take any time to give a row, and its reader any time to take one.
    kScan,
  };

  virtual ~Server() = default;
  virtual const Dialect& dialect() const = 0;
  /// Returns `MySQL at host:port`.
  virtual std::string name() const = 0;
  virtual ValueReading reading() const { return {}; }
  /// Starts a session in which each statement commits by itself. The server ends one that leaves a
  /// transaction open for the timeout, so that a stalled process holds no lock for good.
  virtual Result<std::unique_ptr<Connection>> Connect(Use use) const = 0;
};

/// Returns how long a login may take, unless the URL says.
Duration DefaultConnectTimeout(const ServerSettings& settings);
/// LockTimeouts say how long a statement may wait for a lock. The server then says why it gave up.
struct LockTimeouts {
  static LockTimeouts Of(const ServerSettings& settings);
  Duration For(Server::Use use) const {
    return use == Server::Use::kWatchedStatements ? watched : other;
  }

  Duration watched{0};
  Duration other{0};
};

/// Returns the error for a server that has not answered within the timeout.
Status SilenceError(const std::string& server_name, Duration timeout);

/// A session keeps a connection between pieces of work, and makes a new one when that fails.
class Session {
 public:
  using Work = std::function<Status(Connection&)>;

  Session(std::shared_ptr<const Server> server, Server::Use use, int64_t max_retries)
      : server_(std::move(server)), use_(use), max_retries_(max_retries) {}

  /// Does the work, and after a transient error does it again on a new connection. That is for what
  /// passes at once, such as a deadlock or an idle connection that the server has closed. A longer
  /// fault is returned, so that the job shows it while it waits.
  Status Run(const Work& work);

 private:
  Status Try(const Work& work);

  std::shared_ptr<const Server> server_;
  Server::Use use_;
  int64_t max_retries_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace inlet::jdbc
