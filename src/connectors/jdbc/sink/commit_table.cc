#include "connectors/jdbc/sink/commit_table.h"

#include "base/text.h"
#include "runtime/api/transform.h"

namespace inlet::jdbc {
namespace {

CommitPosition ParsePosition(const TextRow& row) {
  return {row.at(0), ParseInteger(row.at(1)).value_or(0), ParseInteger(row.at(2)).value_or(0)};
}

}  // namespace

CommitTable::CommitTable(const Target& target, const StoredTable& table, Connection& connection)
    : dialect_(target.table.dialect()),
      connection_(connection),
      name_(target.commit_table),
      schema_(table.schema),
      sql_name_(dialect_.Quote(schema_) + "." + dialect_.Quote(name_)),
      sink_(table.name) {}

Result<bool> CommitTable::Exists() {
  const std::string sql = fmt::format(
      "SELECT 1 FROM information_schema.tables WHERE table_schema = {} AND table_name = {}",
      dialect_.Placeholder(1), dialect_.Placeholder(2));
  ARROW_ASSIGN_OR_RAISE(const auto rows, connection_.Query(sql, {schema_, name_}));
  return !rows.empty();
}

// An account may well have the right to use the table, and none to create it.
Status CommitTable::Create() {
  ARROW_ASSIGN_OR_RAISE(bool exists, Exists());
  if (exists) return Status::OK();
  const std::string sql = fmt::format(
      "CREATE TABLE {} (table_name VARCHAR(64) NOT NULL, job_id VARCHAR(64) NOT NULL, "
      "series VARCHAR(64) NOT NULL, commit_number BIGINT NOT NULL, attempt_time BIGINT NOT NULL, "
      "PRIMARY KEY (table_name, job_id)){}",
      sql_name_, dialect_.OwnTableOptions());
  const Status created = connection_.Run(sql);
  if (created.ok() || IsTransient(created)) return created;
  ARROW_ASSIGN_OR_RAISE(exists, Exists());  // Another job may have been quicker.
  if (exists) return Status::OK();
  return Error(
      "{}\nAn exactly-once append keeps its position in that table. Have it created, and grant the "
      "account SELECT, INSERT and UPDATE on it: {}",
      created.message(), sql);
}

Result<std::map<std::string, CommitPosition>> CommitTable::List() {
  std::map<std::string, CommitPosition> positions;
  ARROW_ASSIGN_OR_RAISE(const bool exists, Exists());
  if (!exists) return positions;
  const std::string sql = fmt::format(
      "SELECT series, commit_number, attempt_time, job_id FROM {} WHERE table_name = {}", sql_name_,
      dialect_.Placeholder(1));
  ARROW_ASSIGN_OR_RAISE(const auto rows, connection_.Query(sql, {sink_}));
  for (const TextRow& row : rows) positions[row.at(3)] = ParsePosition(row);
  return positions;
}

Result<std::optional<CommitPosition>> CommitTable::Lock(const std::string& job_id) {
  const std::string sql = fmt::format(
      "SELECT series, commit_number, attempt_time FROM {} WHERE table_name = {} AND job_id = {} "
      "FOR UPDATE",
      sql_name_, dialect_.Placeholder(1), dialect_.Placeholder(2));
  ARROW_ASSIGN_OR_RAISE(const auto rows, connection_.Query(sql, {sink_, job_id}));
  return rows.empty() ? std::nullopt : std::optional(ParsePosition(rows.front()));
}

Status CommitTable::Set(const std::string& job_id, const CommitPosition& position, bool has_row) {
  const auto mark = [&](int number) { return dialect_.Placeholder(number); };
  const std::string sql = fmt::format(
      fmt::runtime(has_row ? "UPDATE {} SET series = {}, commit_number = {}, attempt_time = {} "
                             "WHERE table_name = {} AND job_id = {}"
                           : "INSERT INTO {} (series, commit_number, attempt_time, table_name, "
                             "job_id) VALUES ({}, {}, {}, {}, {})"),
      sql_name_, mark(1), mark(2), mark(3), mark(4), mark(5));
  const Status set = connection_
                         .Query(sql, {position.series, std::to_string(position.number),
                                      std::to_string(position.attempt_time), sink_, job_id})
                         .status();
  // A row that does not exist cannot be locked, so another instance may have just inserted it.
  return IsBadRow(set) ? MarkTransient(set) : set;
}

}  // namespace inlet::jdbc
