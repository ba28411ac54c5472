#pragma once

#include <map>
#include <optional>
#include <string>

#include "connectors/jdbc/sink/target.h"

namespace inlet::jdbc {

/// A commit position says how far a job's exactly-once appends to a table go.
struct CommitPosition {
  /// A job draws a new series when it starts over.
  std::string series;
  /// This counts the transactions of the series.
  int64_t number = 0;
  /// This is the time of the attempt that staged the last one; see WriteMark.
  int64_t attempt_time = 0;
};

/// The commit table has a row for each job and each table that the job appends to exactly once. A
/// transaction of rows moves that row's position too, so the two cannot disagree.
class CommitTable {
 public:
  /// The commit table is in the schema of `table`. The target and the connection must outlive it.
  CommitTable(const Target& target, const StoredTable& table, Connection& connection);

  /// Creates the table, unless it exists.
  Status Create();
  /// Returns the position of each job, by its id.
  Result<std::map<std::string, CommitPosition>> List();
  /// Returns a job's position, and keeps others from it until the transaction ends.
  Result<std::optional<CommitPosition>> Lock(const std::string& job_id);
  Status Set(const std::string& job_id, const CommitPosition& position, bool has_row);

 private:
  Result<bool> Exists();

  const Dialect& dialect_;
  Connection& connection_;
  const std::string name_;
  const std::string schema_;
  const std::string sql_name_;
  /// This names the table that the rows go to.
  const std::string sink_;
};

}  // namespace inlet::jdbc
