#include "hudi/write/keys/key_column.h"

#include <arrow/record_batch.h>
#include <arrow/util/string.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "types/calendar.h"
#include "types/number_text.h"
#include "types/time_text.h"

namespace inlet::hudi {
namespace {

template <typename T>
T FixedValue(const arrow::Array& values, int64_t row) {
  T value;
  std::memcpy(&value, values.data()->buffers[1]->data() + (values.offset() + row) * sizeof(T),
              sizeof(T));
  return value;
}

std::string_view StringValue(const arrow::Array& values, int64_t row) {
  return static_cast<const arrow::StringArray&>(values).GetView(row);
}

/// As `new java.sql.Timestamp(millis).toString()`, whose fraction has as few digits as it can.
void AppendJavaTimestamp(int64_t micros, const TimeZone& zone, std::string* out) {
  const int64_t millis = FloorDiv(micros, 1'000);
  const int64_t offset = zone.OffsetAtInstant(FloorDiv(millis, 1'000));
  const int digits = millis % 100 == 0 ? 1 : millis % 10 == 0 ? 2 : 3;
  AppendTimestamp(EpochTime::FromMillis(millis + offset * 1'000), digits, out);
}

}  // namespace

bool KeyColumn::IsMissing(const arrow::Array& values, int64_t row) const {
  return values.IsNull(row) || (type.is_string() && StringValue(values, row).empty());
}

int64_t KeyColumn::EpochMicros(const arrow::Array& values, int64_t row) const {
  if (type.id == TypeId::kDate) return FixedValue<int32_t>(values, row) * kMillisPerDay * 1'000;
  const auto ticks = FixedValue<int64_t>(values, row);
  const auto unit = static_cast<const arrow::TimestampType&>(*values.type()).unit();
  return unit == arrow::TimeUnit::NANO ? FloorDiv(ticks, 1'000) : ticks;
}

void KeyColumn::AppendText(const arrow::Array& values, int64_t row, std::string* out) const {
  switch (type.id) {
    case TypeId::kBoolean:
      out->append(static_cast<const arrow::BooleanArray&>(values).Value(row) ? "true" : "false");
      return;
    case TypeId::kTinyInt:
      return AppendInteger(FixedValue<int8_t>(values, row), out);
    case TypeId::kSmallInt:
      return AppendInteger(FixedValue<int16_t>(values, row), out);
    case TypeId::kInt:
    case TypeId::kTime:
      return AppendInteger(FixedValue<int32_t>(values, row), out);
    case TypeId::kBigInt:
      return AppendInteger(FixedValue<int64_t>(values, row), out);
    case TypeId::kFloat:
      return AppendFloat(FixedValue<float>(values, row), out);
    case TypeId::kDouble:
      return AppendDouble(FixedValue<double>(values, row), out);
    case TypeId::kDecimal:
      return AppendScientificDecimal(FixedValue<Int128>(values, row), type.scale, out);
    case TypeId::kDate:
      return AppendDate(FixedValue<int32_t>(values, row), out);
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      if (text_zone) return AppendJavaTimestamp(EpochMicros(values, row), *text_zone, out);
      return AppendInteger(FloorDiv(EpochMicros(values, row), type.precision <= 3 ? 1'000 : 1),
                           out);
    case TypeId::kBinary:
    case TypeId::kVarBinary:
      out->append(ToLower(arrow::HexEncode(StringValue(values, row))));
      return;
    default:
      out->append(StringValue(values, row));
  }
}

Result<std::vector<KeyColumn>> FindKeyColumns(const std::vector<std::string>& names,
                                              const Fields& declared, const Fields& stored,
                                              FieldRole role) {
  std::vector<KeyColumn> columns;
  for (const std::string& name : names) {
    const auto field = std::ranges::find(declared, name, &Field::name);
    if (field == declared.end()) {
      std::vector<std::string> known;
      for (const Field& other : declared) known.push_back(other.name);
      return Error("the {} field is not a column of the table: '{}'{}", role.name, name,
                   DidYouMean(name, known));
    }
    Type type = field->type;
    const bool has_text = type.id == TypeId::kBoolean || type.is_numeric() || type.is_string() ||
                          (type.id >= TypeId::kDate && type.id <= TypeId::kTimestampLtz);
    if (!has_text && !(role.takes_bytes && type.is_binary())) {
      return Error("the {} field '{}' cannot be of type {}; use a number, a string or a time",
                   role.name, name, type.ToString());
    }
    const auto stored_field = std::ranges::find(stored, name, &Field::name);
    if (type.is_timestamp() && stored_field != stored.end()) {
      type.precision = stored_field->type.precision;
    }
    columns.push_back({name, static_cast<int>(field - declared.begin()), std::move(type)});
    if (role.timestamps_as_text && field->type.id == TypeId::kTimestamp) {
      columns.back().text_zone = TimeZone::Host();
    }
  }
  return columns;
}

std::vector<const arrow::Array*> ValuesOf(const std::vector<KeyColumn>& columns,
                                          const arrow::RecordBatch& rows) {
  std::vector<const arrow::Array*> values;
  values.reserve(columns.size());
  for (const KeyColumn& column : columns) values.push_back(rows.columns()[column.index].get());
  return values;
}

}  // namespace inlet::hudi
