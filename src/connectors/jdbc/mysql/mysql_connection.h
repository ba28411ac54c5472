#pragma once

#include "connectors/jdbc/database/server.h"
#include "mysql/client/connection.h"

namespace inlet::jdbc {

struct MysqlSettings {
  mysql::Endpoint endpoint;
  Duration timeout{0};
  LockTimeouts lock_timeouts;
  /// This says that a value which does not fit is an error, whatever the server's own SQL mode.
  bool is_strict = true;
  /// Timestamps are sent in the server's zone, if there is one.
  TimeZone local_zone;
  std::optional<TimeZone> server_zone;
};

Result<std::unique_ptr<Connection>> ConnectToMysql(const MysqlSettings& settings, Server::Use use);

}  // namespace inlet::jdbc
