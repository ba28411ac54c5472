#pragma once

#include <map>

#include "connectors/jdbc/database/server.h"

namespace inlet::jdbc {

struct PostgresSettings {
  std::vector<JdbcUrl::Host> hosts;
  /// These are libpq's keywords, but for the host and the port.
  std::map<std::string, std::string> keywords;
  /// Each session starts by setting these.
  std::map<std::string, std::string> session;
  Duration connect_timeout{0};
  Duration timeout{0};
  LockTimeouts lock_timeouts;
  /// A pool such as PgBouncer may not keep a prepared statement from one transaction to the next.
  bool keeps_statements = true;
};

Result<std::unique_ptr<Connection>> ConnectToPostgres(const PostgresSettings& settings,
                                                      const JdbcUrl::Host& host, Server::Use use);

}  // namespace inlet::jdbc
