// From MySQL's types to the declared ones, as Flink CDC has it. docs/mysql.md has the table.
#pragma once

#include <optional>
#include <string>

#include "connectors/mysql/source_spec.h"
#include "formats/rows/column_buffer.h"
#include "mysql/binlog/value.h"
#include "mysql/schema/charsets.h"

namespace inlet::mysql {

/// The declared type that loses nothing of a column's values; nothing for a type that is not read.
std::optional<Type> NaturalType(const Column& column);

/// Fails, naming a type that would do, if the column cannot be read as the declared one.
Status CheckReadable(const Column& column, const Type& declared);

/// Appends one column's values. One thread.
class Converter {
 public:
  /// `decoders` must outlive it.
  static Result<Converter> Make(const Column& column, const Type& declared, TimeZone zone,
                                Capture::BinaryForm binary_form, TextDecoders& decoders);

  /// False, with nothing appended, if the declared type cannot hold the value.
  bool Append(const Value& value, ColumnBuffer& out);
  /// The error for such a value.
  Status Refusal(const Value& value, const TableId& table, const Type& declared);

 private:
  Converter() = default;

  /// The value as Flink's STRING. Nothing if it is damaged.
  std::optional<std::string_view> Text(const Value& value);
  std::optional<Int128> WholeNumber(const Value& value);
  /// For a date or time, Debezium's count of days, milliseconds or microseconds.
  int64_t Count(int64_t micros) const;
  /// Since 1970; a zero date gives the epoch.
  int64_t EpochMicros(const Value& value) const;
  bool IsZeroDate(const Value& value) const;
  bool AppendTimestamp(const Value& value, ColumnBuffer& out) const;
  bool AppendBytes(const Value& value, ColumnBuffer& out);

  Column column_;
  Kind kind_ = Kind::kUnknown;
  bool is_binary_ = false;
  TimeZone zone_;
  Capture::BinaryForm binary_form_ = Capture::BinaryForm::kBytes;
  /// For a string.
  TextDecoder* decoder_ = nullptr;
  std::string text_;
};

}  // namespace inlet::mysql
