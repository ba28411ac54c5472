#include "connectors/jdbc/sink/table_writer.h"

#include <arrow/record_batch.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "runtime/api/transform.h"
#include "types/rows.h"

namespace inlet::jdbc {
namespace {

/// Returns `(?, ?), (?, ?)`.
std::string PlaceholderRows(const Dialect& dialect, int64_t rows, int64_t columns) {
  std::string text;
  for (int64_t row = 0; row < rows; ++row) {
    text += row == 0 ? "(" : "), (";
    for (int64_t column = 0; column < columns; ++column) {
      text.append(column == 0 ? "" : ", ").append(dialect.Placeholder(row * columns + column + 1));
    }
  }
  return text + ")";
}

Result<bool> Allows(const std::function<Result<bool>()>& step) { return step ? step() : true; }

}  // namespace

Result<TableWriter> TableWriter::Make(const Dialect& dialect, const StoredTable& table,
                                      const arrow::Schema& schema,
                                      const std::vector<std::string>& key) {
  TableWriter self(dialect);
  self.table_ = table.sql_name;
  for (const std::string& name : schema.field_names()) {
    if (name == kRowKindColumn) break;
    ARROW_ASSIGN_OR_RAISE(const StoredColumn column, table.FindColumn(name));
    if (std::ranges::count(key, name) > 0) {
      self.key_positions_.push_back(static_cast<int>(self.columns_.size()));
      self.key_.push_back(dialect.Quote(column.name));
    }
    self.columns_.push_back(dialect.Quote(column.name));
  }
  return self;
}

// Savepoints cost round trips, so they are used only once some row has been refused.
Status TableWriter::Write(Connection& connection, const arrow::RecordBatch& rows,
                          const TransactionSteps& steps) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Run> runs, SplitIntoRuns(rows));
  Status written = Transact(connection, runs, steps, /*isolates=*/false);
  if (!IsBadRow(written)) return written;
  ARROW_RETURN_NOT_OK(connection.Run("ROLLBACK"));
  written = Transact(connection, runs, steps, /*isolates=*/true);
  return IsBadRow(written) ? Error("{}", written.message()) : written;
}

TableWriter::Run TableWriter::Run::Slice(int64_t offset, int64_t count) const {
  return {action, values->Slice(offset, count), first_row + offset};
}

Result<std::vector<TableWriter::Run>> TableWriter::SplitIntoRuns(
    const arrow::RecordBatch& rows) const {
  const int64_t count = rows.num_rows();
  const RowKind* kinds = FindRowKinds(rows);
  const int64_t deletes = kinds != nullptr ? std::find_if(kinds, kinds + count, Adds) - kinds : 0;
  arrow::ArrayVector columns = rows.columns();
  columns.resize(columns_.size());
  const Run wholes[] = {
      Run{Action::kDelete, MakeBatch(count, ColumnsAt(rows, key_positions_))}.Slice(0, deletes),
      Run{Action::kInsert, MakeBatch(count, std::move(columns))}.Slice(deletes, count - deletes)};
  std::vector<Run> runs;
  for (const Run& whole : wholes) {
    const int64_t total = whole.values->num_rows();
    const int64_t limit = total > 0 ? RowsPerStatement(*whole.values) : 0;
    for (int64_t offset = 0; offset < total; offset += runs.back().values->num_rows()) {
      const auto size = std::bit_floor<uint64_t>(std::min(limit, total - offset));
      runs.push_back(whole.Slice(offset, static_cast<int64_t>(size)));
    }
  }
  return runs;
}

Status TableWriter::Transact(Connection& connection, const std::vector<Run>& runs,
                             const TransactionSteps& steps, bool isolates) {
  ARROW_RETURN_NOT_OK(connection.Run(isolates ? dialect_->BeginWithImmediateChecks() : "BEGIN"));
  ARROW_ASSIGN_OR_RAISE(bool goes_on, Allows(steps.begin));
  if (goes_on) {
    for (const Run& run : runs) {
      ARROW_RETURN_NOT_OK(isolates ? Isolate(connection, run, steps) : Send(connection, run));
    }
    ARROW_ASSIGN_OR_RAISE(goes_on, Allows(steps.confirm));
  }
  return connection.Run(goes_on ? "COMMIT" : "ROLLBACK");
}

Status TableWriter::Isolate(Connection& connection, const Run& run, const TransactionSteps& steps) {
  ARROW_RETURN_NOT_OK(connection.Run("SAVEPOINT inlet"));
  const Status sent = Send(connection, run);
  if (!sent.ok()) {
    if (!IsBadRow(sent)) return sent;
    ARROW_RETURN_NOT_OK(connection.Run("ROLLBACK TO SAVEPOINT inlet"));
  }
  ARROW_RETURN_NOT_OK(connection.Run("RELEASE SAVEPOINT inlet"));
  if (sent.ok()) return sent;
  const int64_t half = run.values->num_rows() / 2;
  if (half == 0) return steps.refuse(run.first_row, sent);
  ARROW_RETURN_NOT_OK(Isolate(connection, run.Slice(0, half), steps));
  return Isolate(connection, run.Slice(half, half), steps);
}

Status TableWriter::Send(Connection& connection, const Run& run) {
  return connection.Execute(SqlFor(run.action, run.values->num_rows()), *run.values, nullptr);
}

const std::string& TableWriter::SqlFor(Action action, int64_t rows) {
  std::string& sql = statements_[{action, rows}];
  if (!sql.empty()) return sql;
  if (action == Action::kDelete) {
    return sql = fmt::format("DELETE FROM {} WHERE ({}) IN ({})", table_, fmt::join(key_, ", "),
                             PlaceholderRows(*dialect_, rows, std::ssize(key_)));
  }
  sql = fmt::format("INSERT INTO {} ({}) VALUES {}", table_, fmt::join(columns_, ", "),
                    PlaceholderRows(*dialect_, rows, std::ssize(columns_)));
  if (!key_.empty()) sql += " " + dialect_->OnDuplicateKey(columns_, key_);
  return sql;
}

}  // namespace inlet::jdbc
