#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "mysql/binlog/position.h"
#include "mysql/client/connection.h"
#include "mysql/schema/charsets.h"

namespace inlet::mysql {

/// A Server is a connection, and what a reader of the binlog asks of a server. One thread.
class Server {
 public:
  /// Long enough for a query that sorts a table.
  static constexpr Duration kQuerySilence = std::chrono::minutes(10);

  static Result<Server> Connect(const Endpoint& endpoint, Duration silence = kQuerySilence);
  /// Fails if the address now leads to a server with another identity.
  static Result<Server> ConnectTo(const std::string& identity, const Endpoint& endpoint,
                                  Duration silence = kQuerySilence);
  Result<Server> ConnectAgain(Duration silence = kQuerySilence) const {
    return ConnectTo(identity(), endpoint_, silence);
  }

  Connection& connection() { return *connection_; }
  const Endpoint& endpoint() const { return endpoint_; }
  /// Returns a global variable as it was at the start, or "". Only those that Inlet needs are
  /// known.
  const std::string& Variable(const std::string& name) const;
  /// Returns an id that tells the server from its replicas.
  std::string identity() const;
  bool is_mariadb() const;
  /// 80402 for 8.4.2.
  int64_t version() const;
  bool has_gtids() const { return Variable("gtid_mode") == "ON"; }

  /// Returns the row of SHOW BINARY LOG STATUS, or nothing without a binlog.
  Result<std::vector<TextRow>> LogStatus();
  /// Returns the end of the binlog. Its file position is at or after every change that a query has
  /// seen.
  Result<Position> Head();
  /// Returns the end of each file, the oldest first.
  Result<std::vector<FilePosition>> ListFiles();
  Result<GtidSet> PurgedGtids();
  /// A transaction is logged before queries see it. Waits until they see all before the position.
  Status AwaitVisible(const Position& position);
  Result<Collations> ListCollations();

 private:
  Server() = default;
  Status AwaitUnnamedCommits();

  Endpoint endpoint_;
  std::unique_ptr<Connection> connection_;
  std::map<std::string, std::string> variables_;
};

}  // namespace inlet::mysql
