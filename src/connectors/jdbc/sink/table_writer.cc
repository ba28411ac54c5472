#include "connectors/jdbc/sink/table_writer.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/api/transform.h"
#include "types/rows.h"

namespace inlet::jdbc {
namespace {

/// Returns a type that Dialect::AsStored treats like the declared one, which a staged file lacks.
Type KindOfType(const arrow::DataType& type) {
  if (arrow::is_integer(type.id())) return Type::Of(TypeId::kBigInt);
  if (arrow::is_floating(type.id())) return Type::Of(TypeId::kDouble);
  switch (type.id()) {
    case arrow::Type::BOOL:
      return Type::Of(TypeId::kBoolean);
    case arrow::Type::DECIMAL128:
      return Type::Of(TypeId::kDecimal);
    case arrow::Type::STRING:
      return Type::String();
    case arrow::Type::BINARY:
      return Type::Bytes();
    default:
      return Type::Of(TypeId::kNull);
  }
}

Result<bool> Allows(const std::function<Result<bool>()>& step) { return step ? step() : true; }

}  // namespace

Result<TableWriter> TableWriter::Make(const Dialect& dialect, const StoredTable& table,
                                      const arrow::Schema& schema,
                                      const std::vector<std::string>& key) {
  TableWriter self(dialect);
  self.table_ = table.sql_name;
  self.sends_singly_ = !table.has_transactions && key.empty();
  for (int position = 0; position < schema.num_fields(); ++position) {
    const arrow::Field& field = *schema.field(position);
    if (field.name() == kRowKindColumn) break;
    ARROW_ASSIGN_OR_RAISE(const StoredColumn column, table.FindColumn(field.name()));
    if (std::ranges::count(key, field.name()) > 0) {
      self.key_positions_.push_back(position);
      self.key_.push_back(dialect.Quote(column.name));
      self.key_types_.push_back(KindOfType(*field.type()));
      self.stored_key_.push_back(column);
    }
    if (column.is_generated) continue;
    self.column_positions_.push_back(position);
    self.columns_.push_back(dialect.Quote(column.name));
  }
  ARROW_ASSIGN_OR_RAISE(const bool has_key, table.HasKey(key));
  self.has_rival_index_ = has_key && table.keys.size() > 1 &&
                          std::ranges::none_of(self.stored_key_, &StoredColumn::is_generated);
  return self;
}

// Savepoints cost round trips, so they are used only once some row has been refused.
Status TableWriter::Write(Connection& connection, const arrow::RecordBatch& rows,
                          const TransactionSteps& steps) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Run> runs, SplitIntoRuns(rows));
  if (std::ranges::any_of(stored_key_, &StoredColumn::replaces_zero)) {
    ARROW_RETURN_NOT_OK(connection.Run(dialect_->KeepZeros()));
  }
  Status written = Transact(connection, runs, steps, /*isolates=*/sends_singly_);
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
  ARROW_ASSIGN_OR_RAISE(
      BatchPtr deleted,
      WithoutMisreadKeys(*dialect_,
                         *MakeBatch(count, ColumnsAt(rows, key_positions_))->Slice(0, deletes),
                         stored_key_));
  const Run wholes[] = {
      Run{Action::kDelete, std::move(deleted)},
      Run{Action::kInsert, MakeBatch(count, ColumnsAt(rows, column_positions_))}.Slice(
          deletes, count - deletes)};
  std::vector<Run> runs;
  for (const Run& whole : wholes) {
    const int64_t total = whole.values->num_rows();
    const int64_t limit = total > 0 && !sends_singly_ ? RowsPerStatement(*whole.values) : 1;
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
    std::vector<Clash> clashes;
    for (const Run& run : runs) {
      ARROW_RETURN_NOT_OK(isolates ? Isolate(connection, run, steps, clashes)
                                   : Send(connection, run));
    }
    ARROW_RETURN_NOT_OK(Settle(connection, std::move(clashes), steps));
    ARROW_ASSIGN_OR_RAISE(goes_on, Allows(steps.confirm));
  }
  return connection.Run(goes_on ? "COMMIT" : "ROLLBACK");
}

Status TableWriter::Isolate(Connection& connection, const Run& run, const TransactionSteps& steps,
                            std::vector<Clash>& clashes) {
  const auto run_if_undoable = [&](const char* sql) {
    return sends_singly_ ? Status::OK() : connection.Run(sql);
  };
  ARROW_RETURN_NOT_OK(run_if_undoable("SAVEPOINT inlet"));
  const Status sent = Send(connection, run);
  const bool is_clash = !key_.empty() && connection.met_duplicate();
  if (!sent.ok()) {
    if (!IsBadRow(sent)) return sent;
    ARROW_RETURN_NOT_OK(run_if_undoable("ROLLBACK TO SAVEPOINT inlet"));
  }
  ARROW_RETURN_NOT_OK(run_if_undoable("RELEASE SAVEPOINT inlet"));
  if (sent.ok()) return sent;
  if (const int64_t half = run.values->num_rows() / 2; half > 0) {
    ARROW_RETURN_NOT_OK(Isolate(connection, run.Slice(0, half), steps, clashes));
    return Isolate(connection, run.Slice(half, half), steps, clashes);
  }
  if (!is_clash) return steps.refuse(run.first_row, sent);
  clashes.push_back({run, sent});
  return Status::OK();
}

// Only each key's last row is sent, so a row may take a value before its holder gives it up. Each
// pass goes the other way, so that a chain in either order takes few.
Status TableWriter::Settle(Connection& connection, std::vector<Clash> clashes,
                           const TransactionSteps& steps) {
  for (size_t before = SIZE_MAX; clashes.size() < before;) {
    before = clashes.size();
    std::ranges::reverse(clashes);
    for (const Clash& clash : std::exchange(clashes, {})) {
      ARROW_RETURN_NOT_OK(Isolate(connection, clash.run, steps, clashes));
    }
  }
  std::ranges::sort(clashes, {}, [](const Clash& clash) { return clash.run.first_row; });
  const std::string_view advice =
      clashes.size() > 1
          ? ". If rows have exchanged such values, give one of them a spare value in the "
            "database; as dead letters, they would all keep their old rows"
          : "";
  for (const Clash& clash : clashes) {
    ARROW_RETURN_NOT_OK(steps.refuse(clash.run.first_row,
                                     MarkBadRow(Error("{}{}", clash.error.message(), advice))));
  }
  return Status::OK();
}

Status TableWriter::Send(Connection& connection, const Run& run) {
  return connection.Execute(SqlFor(run.action, run.values->num_rows()), *run.values, nullptr);
}

std::string TableWriter::ValuesFor(Action action, int64_t rows) const {
  const bool are_keys = action == Action::kDelete;
  const int64_t width = std::ssize(are_keys ? key_ : columns_);
  std::string text;
  for (int64_t row = 0; row < rows; ++row) {
    text += row == 0 ? "(" : "), (";
    for (int64_t column = 0; column < width; ++column) {
      const std::string value = dialect_->Placeholder(row * width + column + 1);
      if (column > 0) text += ", ";
      text += are_keys ? dialect_->AsStored(value, key_types_[column], stored_key_[column]) : value;
    }
  }
  return text + ")";
}

const std::string& TableWriter::SqlFor(Action action, int64_t rows) {
  std::string& sql = statements_[{action, rows}];
  if (!sql.empty()) return sql;
  if (action == Action::kDelete) {
    return sql = fmt::format("DELETE FROM {} WHERE ({}) IN ({})", table_, fmt::join(key_, ", "),
                             ValuesFor(action, rows));
  }
  sql = fmt::format("INSERT INTO {} ({}) VALUES {}", table_, fmt::join(columns_, ", "),
                    ValuesFor(action, rows));
  if (!key_.empty()) sql += " " + dialect_->OnDuplicateKey(columns_, key_, has_rival_index_);
  return sql;
}

}  // namespace inlet::jdbc
