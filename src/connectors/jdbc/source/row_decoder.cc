#include "connectors/jdbc/source/row_decoder.h"

#include <arrow/record_batch.h>

#include "base/json.h"
#include "base/text.h"
#include "base/utf8.h"
#include "types/number_text.h"
#include "types/time_text.h"

namespace inlet::jdbc {
namespace {

template <typename T>
bool AppendIfAny(const std::optional<T>& value, ColumnBuffer& column) {
  if (value) column.Append(*value);
  return value.has_value();
}

std::string TextOfBits(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return std::to_string(number);
}

// As to MySQL's driver, the only negative number that is true is -1.
std::optional<bool> ParseTruth(std::string_view text) {
  if (text == "t" || EqualsIgnoreCase(text, "true")) return true;
  if (text == "f" || EqualsIgnoreCase(text, "false")) return false;
  const std::optional<int64_t> number = ParseInteger(text);
  return number ? std::optional(*number > 0 || *number == -1) : std::nullopt;
}

/// Parses `10:59:58.123456`, which in MySQL could also be negative or more than a day.
std::optional<int32_t> ParseTimeOfDay(std::string_view text, int precision) {
  if (text.find_first_of("+-") != std::string_view::npos) return std::nullopt;
  const size_t point = text.find('.');
  if (point != std::string_view::npos) {
    text = text.substr(0, precision == 0 ? point : point + 1 + std::min(precision, 3));
  }
  return ParseSqlTime(text);
}

/// Parses PostgreSQL's `+08`, `-03:30` or `+08:05:43`.
std::optional<int32_t> ParseOffsetWithSeconds(std::string_view text) {
  constexpr size_t kLengthWithMinutes = 6;
  const std::optional<int32_t> offset = ParseOffset(text.substr(0, kLengthWithMinutes));
  if (!offset || text.size() <= kLengthWithMinutes) return offset;
  const auto seconds =
      static_cast<int32_t>(ParseInteger(text.substr(kLengthWithMinutes + 1)).value_or(0));
  return *offset + (text.starts_with('-') ? -seconds : seconds);
}

/// Removes an element that is not an array itself from the start of an array's text.
std::optional<std::string> TakeElement(std::string_view& text) {
  std::string element;
  if (!text.starts_with('"')) {
    element = text.substr(0, text.find_first_of(",}"));
    text.remove_prefix(element.size());
    return element == "NULL" ? std::nullopt : std::optional(std::move(element));
  }
  size_t index = 1;
  for (; index < text.size() && text[index] != '"'; ++index) {
    if (text[index] == '\\' && index + 1 < text.size()) ++index;
    element.push_back(text[index]);
  }
  text.remove_prefix(std::min(index + 1, text.size()));
  return element;
}

bool TakeCharacter(std::string_view& text, char expected) {
  const bool is_there = text.starts_with(expected);
  if (is_there) text.remove_prefix(1);
  return is_there;
}

}  // namespace

RowDecoder::RowDecoder(const JdbcTable& table, const Fields& declared,
                       std::vector<StoredColumn> stored)
    : schema_(ToArrow(declared)),
      stored_(std::move(stored)),
      zone_(table.zone),
      reading_(table.server->reading()) {
  for (const Field& field : declared) columns_.emplace_back(field.type, field.name);
}

Status RowDecoder::Append(RawRow row) {
  for (size_t index = 0; index < columns_.size(); ++index) {
    const std::string_view text = row[index];
    ColumnBuffer& column = columns_[index];
    bytes_ += std::ssize(text);
    if (text.data() == nullptr) {
      column.AppendNull();
    } else if (!AppendValue(text, stored_[index].kind, column)) {
      for (ColumnBuffer& each : columns_) each.Truncate(rows_);
      return Error("column '{}' is declared {}, but the database has the {} '{}'; {}",
                   column.path(), column.type().ToString(), stored_[index].type_name, Excerpt(text),
                   text.starts_with("0000-00-00")
                       ? "zeroDateTimeBehavior=CONVERT_TO_NULL in the URL reads it as NULL"
                       : "declare a type that holds it, such as STRING");
    }
  }
  ++rows_;
  return Status::OK();
}

bool RowDecoder::AppendValue(std::string_view text, Kind kind, ColumnBuffer& column) {
  const Type& type = column.type();
  if (kind == Kind::kBits && !type.is_binary()) {
    return AppendValue(TextOfBits(text), Kind::kInteger, column);
  }
  switch (type.id) {
    case TypeId::kBoolean:
      return AppendIfAny(ParseTruth(text), column);
    case TypeId::kTinyInt:
    case TypeId::kSmallInt:
    case TypeId::kInt:
    case TypeId::kBigInt: {
      const std::optional<int64_t> number = ParseInteger(text);
      return number && column.AppendInteger(*number);
    }
    case TypeId::kFloat:
      return AppendIfAny(ParseFloat(text), column);
    case TypeId::kDouble:
      return AppendIfAny(ParseDouble(text), column);
    case TypeId::kDecimal:
      return AppendIfAny(ParseDecimal(text, type.precision, type.scale).unscaled, column);
    case TypeId::kTime:
      return AppendIfAny(ParseTimeOfDay(text, type.precision), column);
    case TypeId::kDate:
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      return AppendPointInTime(text, kind, column);
    case TypeId::kArray:
      // An array that does not start at index 1 begins with its bounds: `[0:1]={a,b}`.
      if (text.starts_with('[')) text.remove_prefix(text.find('=') + 1);
      return TakeArray(text, kind, column) && text.empty();
    default:
      AppendBytes(text, kind, column);
      return true;
  }
}

void RowDecoder::AppendBytes(std::string_view text, Kind kind, ColumnBuffer& column) {
  if (kind == Kind::kHexBytes && text.starts_with("\\x")) {
    scratch_.resize(text.size() / 2 - 1);
    const auto digit = [&](size_t at) { return text[at] - (text[at] <= '9' ? '0' : 'a' - 10); };
    for (size_t index = 0; index < scratch_.size(); ++index) {
      scratch_[index] = static_cast<char>(digit(2 * index + 2) * 16 + digit(2 * index + 3));
    }
    text = scratch_;
  }
  if (column.type().is_binary() || IsValidUtf8(text)) {
    column.AppendBytes(text);
  } else {
    std::string valid;
    AppendValidUtf8(text, &valid);
    column.AppendBytes(valid);
  }
}

bool RowDecoder::AppendPointInTime(std::string_view text, Kind kind, ColumnBuffer& column) const {
  using ZeroDate = ValueReading::ZeroDate;
  if (text.starts_with("0000-00-00") && reading_.zero_date != ZeroDate::kError) {
    if (reading_.zero_date == ZeroDate::kYearOne) {
      return AppendPointInTime("0001-01-01", Kind::kDate, column);
    }
    column.AppendNull();
    return true;
  }
  const Type& type = column.type();
  if (text.ends_with(" BC")) return false;
  if (type.id == TypeId::kDate) return AppendIfAny(ParseSqlDate(text), column);
  const auto time = ParsePointInTime(text, kind, type.id == TypeId::kTimestampLtz);
  int64_t ticks = 0;
  if (!time || !time->Truncate(type.precision).ToTicks(TicksPerSecond(type.precision), &ticks)) {
    return false;
  }
  column.Append(ticks);
  return true;
}

// PostgreSQL shows an instant on the local clock, with its offset.
std::optional<EpochTime> RowDecoder::ParsePointInTime(std::string_view text, Kind kind,
                                                      bool is_instant) const {
  constexpr size_t kLengthOfDate = 10;
  const size_t sign = text.find_first_of("+-", kLengthOfDate);
  const std::optional<EpochTime> time = ParseSqlTimestamp(text.substr(0, sign));
  if (!time) return std::nullopt;
  if (kind == Kind::kZonedTimestamp && reading_.server_zone) {
    const EpochTime instant =
        time->PlusSeconds(-reading_.server_zone->LaterOffsetAtLocal(time->seconds));
    return instant.PlusSeconds(zone_.OffsetAtInstant(instant.seconds));
  }
  if (!is_instant) return time;
  const std::optional<int32_t> offset = sign == std::string_view::npos
                                            ? zone_.OffsetAtLocal(time->seconds)
                                            : ParseOffsetWithSeconds(text.substr(sign));
  return offset ? std::optional(time->PlusSeconds(-*offset)) : std::nullopt;
}

bool RowDecoder::TakeArray(std::string_view& text, Kind kind, ColumnBuffer& column) {
  ColumnBuffer& elements = column.children().front();
  const bool is_nested = elements.type().id == TypeId::kArray;
  if (!TakeCharacter(text, '{')) return false;
  for (bool has_more = !text.starts_with('}'); has_more; has_more = TakeCharacter(text, ',')) {
    if (is_nested || text.starts_with('{')) {
      if (!is_nested || !TakeArray(text, kind, elements)) return false;
    } else if (const std::optional<std::string> element = TakeElement(text)) {
      if (!AppendValue(*element, kind, elements)) return false;
    } else {
      elements.AppendNull();
    }
  }
  column.CloseCollection();
  return TakeCharacter(text, '}');
}

std::string RowDecoder::Quote(RawRow row) const {
  Json record = Json::object();
  for (size_t index = 0; index < columns_.size(); ++index) {
    record[columns_[index].path()] = row[index].data() != nullptr ? Json(row[index]) : Json();
  }
  return ToJsonLine(record);
}

Result<BatchPtr> RowDecoder::Finish() {
  arrow::ArrayVector arrays;
  for (ColumnBuffer& column : columns_) {
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), column.Finish());
  }
  bytes_ = 0;
  return arrow::RecordBatch::Make(schema_, std::exchange(rows_, 0), std::move(arrays));
}

}  // namespace inlet::jdbc
