#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "connectors/jdbc/database/dialect.h"

namespace inlet::jdbc {

/// Transaction steps are what the caller of TableWriter::Write adds to its transaction. They may
/// all be repeated, from `begin`.
struct TransactionSteps {
  /// If `begin` or `confirm` returns false, nothing is written. Either may be empty.
  std::function<Result<bool>()> begin;
  /// This gets each row that the database refuses. Unless it fails, the others are written.
  std::function<Status(int64_t row, const Status& error)> refuse;
  std::function<Result<bool>()> confirm;
};

/// A table writer turns rows into statements of many rows each, whose values are bound.
class TableWriter {
 public:
  /// The rows to write have this schema. Without a key, they are appended.
  static Result<TableWriter> Make(const Dialect& dialect, const StoredTable& table,
                                  const arrow::Schema& schema, const std::vector<std::string>& key);

  /// Writes the rows in one transaction. If there is a key, they must be from LastRowOfEachKey.
  /// After an error the connection must be closed, which undoes the transaction.
  Status Write(Connection& connection, const arrow::RecordBatch& rows,
               const TransactionSteps& steps);

 private:
  enum class Action { kDelete, kInsert };

  /// A run is rows that one kind of statement takes, with only the columns that it needs.
  struct Run {
    Action action;
    BatchPtr values;
    /// This is the place of its first row among all rows.
    int64_t first_row = 0;

    Run Slice(int64_t offset, int64_t count) const;
  };

  /// A clash is one row that a unique index has refused.
  struct Clash {
    Run run;
    Status error;
  };

  explicit TableWriter(const Dialect& dialect) : dialect_(&dialect) {}

  /// Returns runs that each fit one statement.
  Result<std::vector<Run>> SplitIntoRuns(const arrow::RecordBatch& rows) const;
  Status Transact(Connection& connection, const std::vector<Run>& runs,
                  const TransactionSteps& steps, bool isolates);
  /// Sends a run, and finds the rows that are refused by halving it. It adds those that another row
  /// may yet make room for to `clashes`.
  Status Isolate(Connection& connection, const Run& run, const TransactionSteps& steps,
                 std::vector<Clash>& clashes);
  /// Sends the rows again until no more succeed, and refuses the rest.
  Status Settle(Connection& connection, std::vector<Clash> clashes, const TransactionSteps& steps);
  Status Send(Connection& connection, const Run& run);
  /// Returns `(?, ?), (?, ?)`.
  std::string ValuesFor(Action action, int64_t rows) const;
  const std::string& SqlFor(Action action, int64_t rows);

  const Dialect* dialect_;
  /// The names are quoted.
  std::string table_;
  std::vector<std::string> columns_;
  std::vector<int> column_positions_;
  std::vector<std::string> key_;
  std::vector<int> key_positions_;
  std::vector<Type> key_types_;
  std::vector<StoredColumn> stored_key_;
  /// This says that the key is a unique index, and that the table has another.
  bool has_rival_index_ = false;
  /// This marks an append that no rollback undoes, so a statement must not fail half way.
  bool sends_singly_ = false;
  std::map<std::pair<Action, int64_t>, std::string> statements_;
};

}  // namespace inlet::jdbc
