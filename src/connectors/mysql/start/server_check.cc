#include "connectors/mysql/start/server_check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <thread>

#include "base/text.h"
#include "connectors/mysql/table_options.h"
#include "mysql/client/binlog_stream.h"
#include "mysql/client/conversions.h"
#include "mysql/client/search.h"
#include "types/time_text.h"

namespace inlet::mysql {
namespace {

using namespace std::chrono_literals;

std::string OffsetText(int32_t seconds) {
  std::string text;
  AppendOffset(seconds, ":", &text);
  return text;
}

class ServerCheck {
 public:
  ServerCheck(Server& server, const SourceSpec& spec) : server_(server), spec_(spec) {}

  Result<std::vector<TableId>> Run(bool is_new_job) {
    ARROW_ASSIGN_OR_RAISE(const std::string user, connection().QueryValue("SELECT CURRENT_USER()"));
    const size_t at = std::min(user.rfind('@'), user.size());
    account_ =
        QuoteName(user.substr(0, at)) + "@" + QuoteName(user.substr(std::min(at + 1, user.size())));
    CheckSettings();
    ARROW_RETURN_NOT_OK(CheckTables(is_new_job));
    ARROW_RETURN_NOT_OK(CheckLogStatus());
    ARROW_RETURN_NOT_OK(CheckStream());
    ARROW_RETURN_NOT_OK(CheckZones());
    if (problems_.empty()) return tables_;
    return Error("{} is not ready for change capture:\n  - {}", server_.endpoint().ToString(),
                 fmt::join(problems_, "\n  - "));
  }

 private:
  Connection& connection() { return server_.connection(); }

  /// Nothing if the account may not run it.
  Result<std::optional<std::vector<TextRow>>> Allowed(Result<std::vector<TextRow>> rows) {
    if (!rows.ok() && connection().was_denied()) {
      return std::nullopt;
    }
    return rows;
  }

  void Lacks(std::string_view privilege, std::string_view object) {
    problems_.push_back(fmt::format("the account lacks {0} on {1}: GRANT {0} ON {1} TO {2};",
                                    privilege, Excerpt(object, 400), Excerpt(account_, 400)));
  }

  void Expect(const std::string& variable, std::string_view wanted) {
    const std::string& value = server_.Variable(variable);
    if (value.empty() || value == wanted) return;
    const bool persists = !server_.is_mariadb() && server_.version() >= 80000;
    problems_.push_back(fmt::format("{0} is {1}: SET {2} {0} = '{3}';{4}", variable, value,
                                    persists ? "PERSIST" : "GLOBAL", wanted,
                                    persists ? "" : " and the same in my.cnf"));
  }

  void CheckSettings() {
    if (server_.Variable("log_bin") != "ON") {
      problems_.emplace_back(
          "log_bin is OFF: put log-bin=binlog and a server-id in my.cnf, remove any skip-log-bin, "
          "and restart the server");
    }
    Expect("binlog_format", "ROW");
    Expect("binlog_row_image", "FULL");
    Expect("binlog_row_value_options", "");
    Expect("log_bin_compress", "OFF");
  }

  Status CheckTables(bool is_new_job) {
    ARROW_ASSIGN_OR_RAISE(tables_, ListTables(connection()));
    std::vector<std::string> names;
    for (const TableId& table : tables_) names.push_back(table.ToString());
    std::erase_if(tables_, [&](const TableId& table) { return !spec_.Captures(table); });
    for (const Capture& capture : spec_.captures) {
      const auto matches = [&](const TableId& table) { return capture.Matches(table); };
      if (!is_new_job || std::ranges::any_of(tables_, matches)) continue;
      const std::vector<std::string> parts = SplitText(capture.pattern_text, '.');
      const bool is_plain =
          parts.size() == 2 && capture.pattern_text.find_first_of("*+?[(|\\") == std::string::npos;
      problems_.push_back(
          fmt::format("no table that the account can see matches '{}'{}. If there is one: GRANT "
                      "SELECT ON {} TO {};",
                      Excerpt(capture.pattern_text), DidYouMean(capture.pattern_text, names),
                      is_plain ? Excerpt(TableId{parts[0], parts[1]}.Quoted()) : "<database>.*",
                      Excerpt(account_, 400)));
    }
    ARROW_ASSIGN_OR_RAISE(const auto unlogged, ListUnloggedTables(connection()));
    for (const auto& [table, reason] : unlogged) {
      if (spec_.is_bounded || !spec_.Captures(table)) continue;
      problems_.push_back(
          fmt::format("{} {}: make it a plain table, or leave it out of 'table-name'",
                      table.ToString(), reason));
    }
    // With only some columns granted, the server would hide the others from its definition.
    std::map<std::string, std::vector<TableId>> denied;
    for (const TableId& table : tables_) {
      const std::string query = fmt::format("SELECT * FROM {} LIMIT 0", table.Quoted());
      const auto rows = Allowed(connection().Query(query));
      if (!rows.ok() && connection().lacks_table()) return MarkTransient(rows.status());
      ARROW_RETURN_NOT_OK(rows);
      if (!*rows) denied[table.database].push_back(table);
    }
    for (const auto& [database, tables] : denied) {
      Lacks("SELECT", tables.size() == 1 ? tables[0].Quoted() : QuoteName(database) + ".*");
    }
    return Status::OK();
  }

  Status CheckLogStatus() {
    ARROW_ASSIGN_OR_RAISE(const auto rows, Allowed(server_.LogStatus()));
    if (!rows) Lacks("REPLICATION CLIENT", "*.*");
    if (!rows || rows->empty()) return Status::OK();
    const std::string& only = rows->front().at(2);
    const std::string& ignored = rows->front().at(3);
    std::set<std::string> databases;
    for (const TableId& table : tables_) databases.insert(table.database);
    for (const std::string& database : databases) {
      const bool is_ignored = only.empty()
                                  ? std::ranges::count(SplitText(ignored, ','), database) > 0
                                  : std::ranges::count(SplitText(only, ','), database) == 0;
      if (!is_ignored) continue;
      problems_.push_back(fmt::format(
          "the binlog leaves out database {0}: {1}={0} in my.cnf, and "
          "restart the server",
          Excerpt(database), only.empty() ? "remove binlog-ignore-db" : "add binlog-do-db"));
    }
    if (server_.Variable("log_slave_updates") == "ON" ||
        server_.Variable("log_replica_updates") == "ON") {
      return Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(
        const auto sources,
        Allowed(connection().Query(HasNewWords() ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS")));
    if (sources && !sources->empty()) {
      problems_.push_back(fmt::format(
          "it is a replica that does not log what it applies: put {} in my.cnf, and restart it",
          HasNewWords() ? "log-replica-updates" : "log-slave-updates"));
    }
    return Status::OK();
  }

  /// The privilege is checked before the position, so a file that does not exist will do.
  Status CheckStream() {
    ARROW_ASSIGN_OR_RAISE(
        const auto stream,
        BinlogStream::Open(server_, {.file_position = {.file = "inlet-check"}}, {}));
    Result<bool> pulled = false;
    while (pulled.ok()) pulled = stream->Pull(10ms);
    if (IsTransient(pulled.status())) return pulled.status();
    if (IsDenial(stream->error_number())) Lacks("REPLICATION SLAVE", "*.*");
    if (spec_.server_id == 0) return Status::OK();

    // Taking a replica's id would cut that replica off.
    ARROW_ASSIGN_OR_RAISE(
        const auto replicas,
        Allowed(connection().Query(HasNewWords() ? "SHOW REPLICAS" : "SHOW SLAVE HOSTS")));
    const std::string id = std::to_string(spec_.server_id);
    const auto has_id = [&](const TextRow& replica) { return replica.at(0) == id; };
    const bool is_own = server_.Variable("server_id") == id;
    if (is_own || (replicas && std::ranges::any_of(*replicas, has_id))) {
      problems_.push_back(fmt::format("'{}' {} is {}: choose another, or remove the option",
                                      kServerId.name, id,
                                      is_own ? "the server's own" : "that of one of its replicas"));
    }
    return Status::OK();
  }

  /// Two zones can agree now and differ in another season, so it compares the last twelve months.
  Status CheckZones() {
    constexpr int64_t kMonth = 30 * kSecondsPerDay;
    const auto has_zone = [](const Capture& capture) { return capture.zone.has_value(); };
    if (std::ranges::none_of(spec_.captures, has_zone)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const ZoneOffsets server_zone, ZoneOffsets::Read(server_));
    for (const Capture& capture : spec_.captures) {
      for (int months = 0; capture.zone && months < 12; ++months) {
        const int64_t second = NowMillis() / 1'000 - months * kMonth;
        const int32_t declared = capture.zone->OffsetAtInstant(second);
        if (declared == server_zone.At(second)) continue;
        problems_.push_back(fmt::format(
            "'{}' of table {} is {}, {} at {}, but the server is at {}: name the server's zone in "
            "the option, or remove the option",
            kServerTimeZone.name, capture.display_name, capture.zone->id(),
            months == 0 ? "now" : "in another season", OffsetText(declared),
            OffsetText(server_zone.At(second))));
        break;
      }
    }
    return Status::OK();
  }

  bool HasNewWords() const { return !server_.is_mariadb() && server_.version() >= 80022; }

  Server& server_;
  const SourceSpec& spec_;
  std::string account_;
  std::vector<TableId> tables_;
  std::vector<std::string> problems_;
};

/// A reset or a restore gives file names and GTIDs out again, so those alone do not show it.
Result<bool> HasAnotherBinlog(Server& server, const Position& position) {
  if (!position.landmark || position.server != server.identity()) return false;
  const Landmark& landmark = *position.landmark;
  ARROW_ASSIGN_OR_RAISE(const std::vector<FilePosition> files, server.ListFiles());
  if (position.file_position < FilePosition{files.front().file}) {
    // All that the job has read was then purged with its file.
    if (!position.gtids || !server.has_gtids()) return false;
    ARROW_ASSIGN_OR_RAISE(const GtidSet purged, server.PurgedGtids());
    return !purged.Contains(*position.gtids);
  }
  const auto file = std::ranges::find(files, position.file_position.file, &FilePosition::file);
  if (file == files.end() || file->offset < position.file_position.offset) return true;
  if (landmark.end < FilePosition{files.front().file}) return false;
  ARROW_ASSIGN_OR_RAISE(const Landmark found, ReadLandmark(server, landmark.end));
  return found.checksum != landmark.checksum;
}

Result<std::optional<std::string>> FindGtidGap(Server& server, const SourceState& state) {
  const std::string name = server.endpoint().ToString();
  if (!server.has_gtids())
    return fmt::format("the job's position is a set of GTIDs, and {} has gtid_mode off", name);
  const GtidSet& passed = *state.position.gtids;
  ARROW_ASSIGN_OR_RAISE(const GtidSet purged, server.PurgedGtids());
  if (!passed.Contains(purged)) {
    return fmt::format(
        "{} has purged binlog that the job has not read (it has read {}, and {} are purged)", name,
        Excerpt(passed.ToString(), 400), Excerpt(purged.ToString(), 400));
  }
  GtidSet seen = passed;
  for (const auto& [gtid, changes] : state.partial.changes) {
    seen.Add(GtidSet::Parse(gtid).value_or(GtidSet()));
  }
  // After a failover, the new source may still be applying the old one's last transactions.
  const bool is_other = server.identity() != state.position.server;
  const auto deadline = std::chrono::steady_clock::now() + (is_other ? 10s : 1s);
  for (; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(100ms)) {
    ARROW_ASSIGN_OR_RAISE(const Position head, server.Head());
    if (head.gtids->Contains(seen)) return std::nullopt;
  }
  const std::string lack = fmt::format("{} lacks transactions that the job has read ({})", name,
                                       Excerpt(seen.ToString(), 400));
  if (is_other && server.Variable("read_only") == "ON") {
    return TransientError("{}; it is a replica that has yet to catch up", lack);
  }
  return lack + (is_other ? ", so they were lost in a failover" : ", so it was reset or restored");
}

}  // namespace

Result<std::vector<TableId>> CheckServer(Server& server, const SourceSpec& spec, bool is_new_job) {
  return ServerCheck(server, spec).Run(is_new_job);
}

Result<std::optional<std::string>> FindGap(Server& server, const SourceState& state) {
  const std::string name = server.endpoint().ToString();
  const FilePosition& file_position = state.position.file_position;
  ARROW_ASSIGN_OR_RAISE(const bool is_another, HasAnotherBinlog(server, state.position));
  if (is_another) {
    return fmt::format(
        "{} no longer has the binlog that the job read up to {}, so it was reset or restored", name,
        file_position.ToString());
  }
  if (state.position.gtids) return FindGtidGap(server, state);
  if (server.identity() != state.position.server) {
    return fmt::format(
        "{} is not the server that the job has read, so its position {} means nothing there; only "
        "with gtid_mode = ON can a job follow a failover",
        name, file_position.ToString());
  }
  ARROW_ASSIGN_OR_RAISE(const std::vector<FilePosition> files, server.ListFiles());
  const auto file = std::ranges::find(files, file_position.file, &FilePosition::file);
  if (file != files.end() && file->offset >= file_position.offset) return std::nullopt;
  return fmt::format("{} {} binlog that the job needs (it is at {}, and the server has {} to {})",
                     name, file_position < files.front() ? "has purged" : "has reset or lost",
                     file_position.ToString(), Excerpt(files.front().file),
                     files.back().ToString());
}

Status GapError(const std::string& cause) {
  return Error(
      "{}. Nothing was skipped. Set '{}' = 'snapshot' to read the tables again and delete from "
      "Hudi "
      "the rows that are gone, or empty the job's tables and run with --fresh. To give a stopped "
      "job more time, raise the server's binlog_expire_logs_seconds",
      cause, kOnPurgedBinlog.name);
}

}  // namespace inlet::mysql
