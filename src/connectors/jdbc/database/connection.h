#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "types/batch.h"

namespace inlet::jdbc {

/// A RawRow is the values of a result's row, in the database's own text. A NULL has no data
/// pointer.
using RawRow = std::span<const std::string_view>;
using RowVisitor = std::function<Status(RawRow)>;
/// A TextRow is like a RawRow, with NULL as "".
using TextRow = std::vector<std::string>;

/// A Connection is one session with a database, used by one thread but for Cancel.
///
/// An error that may pass, such as a lost connection or a deadlock, is transient. One that a value
/// is to blame for comes from MarkBadRow.
class Connection {
 public:
  virtual ~Connection() = default;

  /// Runs a statement that takes no values and gives no rows, such as COMMIT.
  virtual Status Run(const std::string& sql) = 0;
  /// Runs a statement whose placeholders stand for `values`, row after row, and gives any rows as
  /// they arrive. The server parses each text once, so a text must always get the same types. If
  /// `visit` fails, the connection is of no more use.
  virtual Status Execute(const std::string& sql, const arrow::RecordBatch& values,
                         const RowVisitor& visit) = 0;
  /// Returns whether the last failure was for a value that a unique index already has.
  virtual bool met_duplicate() const = 0;
  /// Makes the call under way, and all later ones, fail.
  virtual void Cancel() = 0;

  /// Runs a statement whose values are text, and returns all its rows.
  Result<std::vector<TextRow>> Query(const std::string& sql,
                                     const std::vector<std::string>& values = {});
  /// QueryColumn is like Query, but returns only the first column.
  Result<std::vector<std::string>> QueryColumn(const std::string& sql,
                                               const std::vector<std::string>& values = {});
};

/// Returns how many of the rows one statement should take as its values. It is a power of two, so
/// that a few prepared statements serve batches of any size.
int64_t RowsPerStatement(const arrow::RecordBatch& values);

/// Returns about how much memory the rows take, without what a slice leaves out.
int64_t SizeOf(const arrow::RecordBatch& rows);

}  // namespace inlet::jdbc
