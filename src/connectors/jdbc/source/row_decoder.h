#pragma once

#include <string>
#include <vector>

#include "connectors/jdbc/jdbc_table.h"
#include "formats/rows/column_buffer.h"
#include "types/calendar.h"

namespace inlet::jdbc {

/// A row decoder builds a batch of the declared types from the text of a database's rows.
class RowDecoder {
 public:
  /// `stored` has the database's column for each of `declared`.
  RowDecoder(const JdbcTable& table, const Fields& declared, std::vector<StoredColumn> stored);

  /// Adds a row, of which it takes one value for each column. If a value does not fit its type, it
  /// fails and adds nothing.
  Status Append(RawRow row);
  /// Returns the row as JSON, to stand for its record.
  std::string Quote(RawRow row) const;

  int64_t rows() const { return rows_; }
  int64_t bytes() const { return bytes_; }
  /// Hands over the rows and starts again.
  Result<BatchPtr> Finish();

 private:
  using Kind = StoredColumn::Kind;

  /// These return false if the text is no value of the column's type.
  bool AppendValue(std::string_view text, Kind kind, ColumnBuffer& column);
  bool AppendPointInTime(std::string_view text, Kind kind, ColumnBuffer& column) const;
  /// Takes one of PostgreSQL's arrays from the start of the text.
  bool TakeArray(std::string_view& text, Kind kind, ColumnBuffer& column);

  void AppendBytes(std::string_view text, Kind kind, ColumnBuffer& column);
  std::optional<EpochTime> ParsePointInTime(std::string_view text, Kind kind,
                                            bool is_instant) const;

  const std::shared_ptr<arrow::Schema> schema_;
  const std::vector<StoredColumn> stored_;
  const TimeZone zone_;
  const ValueReading reading_;
  std::vector<ColumnBuffer> columns_;
  std::string scratch_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace inlet::jdbc
