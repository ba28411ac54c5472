#include "connectors/print/row_text.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "formats/rows/row_encoder.h"
#include "types/number_text.h"
#include "types/rows.h"
#include "types/time_text.h"
#include "types/value_text.h"

namespace inlet {
namespace {

void AppendValue(const arrow::Array& values, int64_t row, const Type& type, std::string* out);

void AppendList(std::string_view brackets, int64_t count, const auto& append_item,
                std::string* out) {
  out->push_back(brackets.front());
  for (int64_t index = 0; index < count; ++index) {
    if (index > 0) out->append(", ");
    append_item(index);
  }
  out->push_back(brackets.back());
}

// LocalTime leaves out zero seconds, and Instant does not. Fractions have 3, 6 or 9 digits.
void AppendClock(EpochTime time, bool always_seconds, std::string* out) {
  const int digits = time.nanos == 0               ? 0
                     : time.nanos % 1'000'000 == 0 ? 3
                     : time.nanos % 1'000 == 0     ? 6
                                                   : 9;
  AppendTime(time.second_of_day(), time.nanos, digits, out);
  if (!always_seconds && digits == 0 && time.second_of_day() % 60 == 0) {
    out->resize(out->size() - 3);
  }
}

void AppendDateTime(int64_t ticks, const Type& type, std::string* out) {
  const auto time = EpochTime::FromTicks(ticks, TicksPerSecond(type.precision));
  const bool instant = type.id == TypeId::kTimestampLtz;
  AppendDate(time.days(), out);
  out->push_back('T');
  AppendClock(time, instant, out);
  if (instant) out->push_back('Z');
}

void AppendUnit(int64_t amount, char unit, std::string* out) {
  if (amount == 0) return;
  AppendInteger(amount, out);
  out->push_back(unit);
}

void AppendPeriod(int32_t months, std::string* out) {
  out->append(months == 0 ? "P0D" : "P");
  AppendUnit(months / 12, 'Y', out);
  AppendUnit(months % 12, 'M', out);
}

void AppendDuration(int64_t millis, std::string* out) {
  out->append("PT");
  AppendUnit(millis / 3'600'000, 'H', out);
  AppendUnit(millis / 60'000 % 60, 'M', out);
  if (millis % 60'000 == 0 && millis != 0) return;
  AppendDecimal(millis % 60'000, 3, out);
  out->resize(out->find_last_not_of('0') + 1);
  if (out->back() == '.') out->pop_back();
  out->push_back('S');
}

void AppendNested(const arrow::Array& values, int64_t row, const Type& type, std::string* out) {
  if (type.id == TypeId::kRow) {
    const auto& fields = static_cast<const arrow::StructArray&>(values);
    const auto append_field = [&](int64_t index) {
      AppendValue(*fields.field(static_cast<int>(index)), row, type.fields[index].type, out);
    };
    out->append("+I");
    return AppendList("[]", fields.num_fields(), append_field, out);
  }
  const auto& lists = static_cast<const arrow::ListArray&>(values);
  const int64_t first = lists.value_offset(row);
  const auto append_element = [&](int64_t index) {
    AppendValue(*lists.values(), first + index, type.fields.front().type, out);
  };
  const auto append_entry = [&](int64_t index) {
    const auto& map = static_cast<const arrow::MapArray&>(values);
    AppendValue(*map.keys(), first + index, type.fields.front().type, out);
    out->push_back('=');
    AppendValue(*map.items(), first + index,
                type.id == TypeId::kMap ? type.fields.back().type : Type::Of(TypeId::kInt), out);
  };
  if (type.id == TypeId::kArray)
    return AppendList("[]", lists.value_length(row), append_element, out);
  AppendList("{}", lists.value_length(row), append_entry, out);
}

void AppendValue(const arrow::Array& values, int64_t row, const Type& type, std::string* out) {
  if (values.IsNull(row)) {
    out->append("null");
  } else if (type.id == TypeId::kBoolean) {
    out->append(static_cast<const arrow::BooleanArray&>(values).Value(row) ? "true" : "false");
  } else if (type.id == TypeId::kDecimal) {
    AppendScientificDecimal(ValueAt<Int128>(values, row), type.scale, out);
  } else if (type.is_binary()) {
    const std::string_view bytes = static_cast<const arrow::BinaryArray&>(values).GetView(row);
    const auto append_byte = [&](int64_t index) {
      AppendInteger(static_cast<int8_t>(bytes[index]), out);
    };
    AppendList("[]", std::ssize(bytes), append_byte, out);
  } else if (type.id == TypeId::kTime) {
    AppendClock(EpochTime::FromMillis(ValueAt<int32_t>(values, row)), false, out);
  } else if (type.is_timestamp()) {
    AppendDateTime(ValueAt<int64_t>(values, row), type, out);
  } else if (type.id == TypeId::kIntervalYearMonth) {
    AppendPeriod(ValueAt<int32_t>(values, row), out);
  } else if (type.id == TypeId::kIntervalDayTime) {
    AppendDuration(ValueAt<int64_t>(values, row), out);
  } else if (type.is_nested()) {
    AppendNested(values, row, type, out);
  } else {
    static const TextStyle style;
    AppendValueText(values, row, type, style, out);
  }
}

}  // namespace

void AppendRowText(const arrow::RecordBatch& batch, int64_t row, const Fields& columns,
                   std::string* out) {
  const arrow::ArrayVector& arrays = batch.columns();
  out->append(ToString(arrays.size() > columns.size() ? RowKindsOf(batch)[row] : RowKind::kInsert));
  const auto append_column = [&](int64_t index) {
    AppendValue(*arrays[index], row, columns[index].type, out);
  };
  AppendList("[]", std::ssize(columns), append_column, out);
}

}  // namespace inlet
