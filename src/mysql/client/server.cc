#include "mysql/client/server.h"

#include <thread>

#include "base/text.h"
#include "mysql/schema/definition.h"

namespace inlet::mysql {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kVariablesQuery =
    "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version', 'server_uuid', 'server_id', "
    "'log_bin', 'binlog_format', 'binlog_row_image', 'binlog_row_value_options', "
    "'binlog_checksum', 'log_bin_compress', 'log_slave_updates', 'log_replica_updates', "
    "'gtid_mode', 'read_only', 'lower_case_table_names', 'time_zone', 'system_time_zone')";

Result<GtidSet> ParseServerGtids(const std::string& text) {
  std::optional<GtidSet> gtids = GtidSet::Parse(text);
  if (!gtids) return Error("the server's GTID set '{}' is not understood", Excerpt(text));
  return std::move(*gtids);
}

}  // namespace

Result<Server> Server::Connect(const Endpoint& endpoint, Duration silence) {
  Server server;
  server.endpoint_ = endpoint;
  ARROW_ASSIGN_OR_RAISE(server.connection_, Connection::Open(endpoint, silence));
  ARROW_ASSIGN_OR_RAISE(const auto rows, server.connection_->Query(kVariablesQuery));
  for (const TextRow& row : rows) server.variables_[row.at(0)] = row.at(1);
  return server;
}

Result<Server> Server::ConnectTo(const std::string& identity, const Endpoint& endpoint,
                                 Duration silence) {
  ARROW_ASSIGN_OR_RAISE(Server server, Connect(endpoint, silence));
  if (server.identity() == identity) return server;
  return TransientError(
      "{} is now another server; unless that is a failover, give 'hostname' one server's address",
      endpoint.ToString());
}

const std::string& Server::Variable(const std::string& name) const {
  static const std::string kUnset;
  const auto found = variables_.find(name);
  return found != variables_.end() ? found->second : kUnset;
}

std::string Server::identity() const {
  return Variable(is_mariadb() ? "server_id" : "server_uuid");
}

bool Server::is_mariadb() const { return Variable("version").find("MariaDB") != std::string::npos; }

int64_t Server::version() const {
  std::vector<std::string> parts = SplitText(SplitText(Variable("version"), '-')[0], '.');
  parts.resize(3);
  int64_t number = 0;
  for (const std::string& part : parts)
    number = number * 100 + ParseInteger(part).value_or(0) % 100;
  return number;
}

Result<std::vector<TextRow>> Server::LogStatus() {
  const bool has_new_words = !is_mariadb() && version() >= 80200;
  return connection_->Query(has_new_words ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
}

Result<Position> Server::Head() {
  ARROW_ASSIGN_OR_RAISE(const std::vector<TextRow> rows, LogStatus());
  if (rows.empty()) return Error("{} keeps no binlog", endpoint_.ToString());
  Position head{.server = identity(),
                .file_position = {rows[0].at(0), ParseInteger(rows[0].at(1)).value_or(0)}};
  if (has_gtids()) {
    ARROW_ASSIGN_OR_RAISE(head.gtids, ParseServerGtids(rows[0].at(4)));
  }
  return head;
}

Result<std::vector<FilePosition>> Server::ListFiles() {
  ARROW_ASSIGN_OR_RAISE(const auto rows, connection_->Query("SHOW BINARY LOGS"));
  if (rows.empty()) return Error("{} keeps no binlog", endpoint_.ToString());
  std::vector<FilePosition> files;
  for (const TextRow& row : rows) files.push_back({row.at(0), ParseInteger(row.at(1)).value_or(0)});
  return files;
}

Result<GtidSet> Server::PurgedGtids() {
  ARROW_ASSIGN_OR_RAISE(const auto text, connection_->QueryValue("SELECT @@global.gtid_purged"));
  return ParseServerGtids(text);
}

Status Server::AwaitVisible(const Position& position) {
  if (!is_mariadb() && !position.gtids) return AwaitUnnamedCommits();
  for (;; std::this_thread::sleep_for(1ms)) {
    if (position.gtids) {
      ARROW_ASSIGN_OR_RAISE(const Position head, Head());
      if (!head.gtids || head.gtids->Contains(*position.gtids)) return Status::OK();
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const auto rows,
                          connection_->Query("SHOW STATUS LIKE 'binlog\\_snapshot\\_%'"));
    if (rows.size() < 2) return Status::OK();
    const FilePosition committed{rows[0].at(1), ParseInteger(rows[1].at(1)).value_or(0)};
    if (!(committed < position.file_position)) return Status::OK();
  }
}

// The server counts a transaction without a GTID from when it is logged until it has committed.
// Commits go in order, in groups, and at most two groups of them have been sent to readers. A busy
// server's count may never be 0, so it is enough to see it fall more often than that.
Status Server::AwaitUnnamedCommits() {
  constexpr int kEnoughFalls = 4;
  int64_t last = 0;
  for (int falls = 0; falls < kEnoughFalls; std::this_thread::sleep_for(1ms)) {
    ARROW_ASSIGN_OR_RAISE(
        const auto rows,
        connection_->Query("SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'"));
    const int64_t count = rows.empty() ? 0 : ParseInteger(rows[0].at(1)).value_or(0);
    if (count == 0) break;
    if (count < std::exchange(last, count)) ++falls;
  }
  return Status::OK();
}

Result<Collations> Server::ListCollations() {
  ARROW_ASSIGN_OR_RAISE(
      const auto rows,
      connection_->Query("SELECT id, character_set_name FROM information_schema.collations"));
  Collations collations;
  for (const TextRow& row : rows) {
    if (const std::optional<int64_t> id = ParseInteger(row.at(0))) collations[*id] = row.at(1);
  }
  return collations;
}

}  // namespace inlet::mysql
