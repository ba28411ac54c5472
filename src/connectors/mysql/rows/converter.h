// A converter turns MySQL's values into the declared types, as Flink CDC does. docs/mysql.md has
// the table.
#pragma once

#include <optional>
#include <string>

#include "connectors/mysql/source_spec.h"
#include "formats/rows/column_buffer.h"
#include "mysql/binlog/value.h"
#include "mysql/client/conversions.h"

namespace inlet::mysql {

/// Returns the declared type that loses nothing of a column's values; nothing for a type that is
/// not read.
std::optional<Type> NaturalType(const Column& column);

/// Fails, naming a type that would do, if the column cannot be read as the declared one.
Status CheckReadable(const Column& column, const Type& declared);

/// Returns whether the declared type drops digits of a fraction that the column has.
bool DropsFraction(const Column& column, const Type& declared);

/// A Converter appends one column's values. One thread.
class Converter {
 public:
  /// The server's zone counts if the capture names none. The last three must outlive it.
  static Result<Converter> Make(const Column& column, const Type& declared, const Capture& capture,
                                const ZoneOffsets& server_zone, TextDecoders& decoders);

  /// Appends the value. Returns false, with nothing appended, if the declared type cannot hold the
  /// value.
  bool Append(const Value& value, ColumnBuffer& out);
  /// Returns the error for such a value.
  Status Refusal(const Value& value, const TableId& table, const Type& declared);

 private:
  Converter() = default;

  /// Returns the value as Flink's STRING. Nothing if it is damaged.
  std::optional<std::string_view> Text(const Value& value);
  std::optional<Int128> WholeNumber(const Value& value);
  /// For a date or time, Debezium's count of days, milliseconds or microseconds.
  int64_t Count(int64_t micros) const;
  /// Since 1970; a zero date gives the epoch.
  int64_t EpochMicros(const Value& value) const;
  bool IsZeroDate(const Value& value) const;
  /// Returns whether the declared type keeps the value apart from all others.
  bool IsExact(const Value& value, const Type& declared);
  bool AppendTimestamp(const Value& value, ColumnBuffer& out) const;
  bool AppendBytes(const Value& value, ColumnBuffer& out);

  Column column_;
  Kind kind_ = Kind::kUnknown;
  bool is_binary_ = false;
  /// Keys that became equal would be one row, so such a key column is checked.
  bool may_merge_keys_ = false;
  const TimeZone* zone_ = nullptr;
  const ZoneOffsets* server_zone_ = nullptr;
  Capture::BinaryForm binary_form_ = Capture::BinaryForm::kBytes;
  /// For a string.
  TextDecoder* decoder_ = nullptr;
  std::string text_;
};

}  // namespace inlet::mysql
