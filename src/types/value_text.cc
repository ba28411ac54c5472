#include "types/value_text.h"

#include <arrow/array.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "base/utf8.h"
#include "types/calendar.h"
#include "types/number_text.h"
#include "types/time_text.h"

namespace inlet {
namespace {

template <typename T>
T At(const arrow::Array& values, int64_t row) {
  T value;
  std::memcpy(&value, values.data()->buffers[1]->data() + (values.offset() + row) * sizeof(T),
              sizeof(T));
  return value;
}

void AppendBytes(std::string_view bytes, const TextStyle& style, std::string* out) {
  if (!style.hex_bytes) {
    AppendValidUtf8(bytes, out);
    return;
  }
  out->append("x'");
  for (const unsigned char byte : bytes) fmt::format_to(std::back_inserter(*out), "{:02x}", byte);
  out->push_back('\'');
}

/// The digits of the fraction up to the last that is not zero, but at least `min`.
int FractionDigits(EpochTime time, int min) {
  while (time.Truncate(min) != time) ++min;
  return min;
}

void AppendTimeOfDay(int32_t millis, int precision, std::string* out) {
  const EpochTime time = EpochTime::FromMillis(millis);
  AppendTime(time.second_of_day(), time.nanos, std::min(precision, FractionDigits(time, 1)), out);
}

void AppendWallClock(int64_t ticks, const Type& type, const TimeZone& zone, std::string* out) {
  EpochTime time = EpochTime::FromTicks(ticks, TicksPerSecond(type.precision));
  if (type.id == TypeId::kTimestampLtz) time = time.PlusSeconds(zone.OffsetAtInstant(time.seconds));
  AppendTimestamp(time, FractionDigits(time, type.precision), out);
}

void AppendYearMonth(int64_t months, std::string* out) {
  fmt::format_to(std::back_inserter(*out), "{}{}-{:02}", months < 0 ? '-' : '+',
                 std::abs(months / 12), std::abs(months % 12));
}

void AppendDayTime(int64_t millis, std::string* out) {
  fmt::format_to(std::back_inserter(*out), "{}{} ", millis < 0 ? '-' : '+',
                 std::abs(millis / kMillisPerDay));
  const EpochTime time = EpochTime::FromMillis(std::abs(millis % kMillisPerDay));
  AppendTime(time.second_of_day(), time.nanos, 3, out);
}

void AppendCollection(const arrow::ListArray& lists, int64_t row, const Type& type,
                      const TextStyle& style, std::string* out) {
  const bool is_array = type.id == TypeId::kArray;
  out->push_back(is_array ? '[' : '{');
  for (int64_t i = lists.value_offset(row); i < lists.value_offset(row + 1); ++i) {
    if (i > lists.value_offset(row)) out->append(", ");
    if (is_array) {
      AppendValueText(*lists.values(), i, type.fields[0].type, style, out);
      continue;
    }
    static const Type count_type = Type::Of(TypeId::kInt);
    const auto& maps = static_cast<const arrow::MapArray&>(lists);
    AppendValueText(*maps.keys(), i, type.fields[0].type, style, out);
    out->push_back('=');
    AppendValueText(*maps.items(), i, type.id == TypeId::kMap ? type.fields[1].type : count_type,
                    style, out);
  }
  out->push_back(is_array ? ']' : '}');
}

void AppendRow(const arrow::StructArray& rows, int64_t row, const Type& type,
               const TextStyle& style, std::string* out) {
  out->push_back('(');
  for (int i = 0; i < rows.num_fields(); ++i) {
    if (i > 0) out->append(style.legacy ? "," : ", ");
    AppendValueText(*rows.field(i), row, type.fields[i].type, style, out);
  }
  out->push_back(')');
}

}  // namespace

void AppendValueText(const arrow::Array& values, int64_t row, const Type& type,
                     const TextStyle& style, std::string* out) {
  switch (values.IsNull(row) ? TypeId::kNull : type.id) {
    case TypeId::kNull:
      out->append(style.legacy ? "null" : "NULL");
      return;
    case TypeId::kBoolean:
      if (static_cast<const arrow::BooleanArray&>(values).Value(row)) {
        out->append(style.legacy ? "true" : "TRUE");
      } else {
        out->append(style.legacy ? "false" : "FALSE");
      }
      return;
    case TypeId::kTinyInt:
      return AppendInteger(At<int8_t>(values, row), out);
    case TypeId::kSmallInt:
      return AppendInteger(At<int16_t>(values, row), out);
    case TypeId::kInt:
      return AppendInteger(At<int32_t>(values, row), out);
    case TypeId::kBigInt:
      return AppendInteger(At<int64_t>(values, row), out);
    case TypeId::kFloat:
      return AppendFloat(At<float>(values, row), out);
    case TypeId::kDouble:
      return AppendDouble(At<double>(values, row), out);
    case TypeId::kDecimal:
      return AppendDecimal(At<Int128>(values, row), type.scale, out);
    case TypeId::kChar:
    case TypeId::kVarChar:
      out->append(static_cast<const arrow::BinaryArray&>(values).GetView(row));
      return;
    case TypeId::kBinary:
    case TypeId::kVarBinary:
      return AppendBytes(static_cast<const arrow::BinaryArray&>(values).GetView(row), style, out);
    case TypeId::kDate:
      return AppendDate(At<int32_t>(values, row), out);
    case TypeId::kTime:
      return AppendTimeOfDay(At<int32_t>(values, row), type.precision, out);
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      return AppendWallClock(At<int64_t>(values, row), type, style.zone, out);
    case TypeId::kIntervalYearMonth:
      return AppendYearMonth(At<int32_t>(values, row), out);
    case TypeId::kIntervalDayTime:
      return AppendDayTime(At<int64_t>(values, row), out);
    case TypeId::kArray:
    case TypeId::kMap:
    case TypeId::kMultiset:
      return AppendCollection(static_cast<const arrow::ListArray&>(values), row, type, style, out);
    case TypeId::kRow:
      return AppendRow(static_cast<const arrow::StructArray&>(values), row, type, style, out);
  }
}

std::string ValueText(const arrow::Array& values, int64_t row, const Type& type,
                      const TextStyle& style) {
  std::string text;
  AppendValueText(values, row, type, style, &text);
  return text;
}

}  // namespace inlet
