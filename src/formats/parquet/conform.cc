#include "formats/parquet/conform.h"

#include <arrow/api.h>
#include <arrow/compute/cast.h>
#include <arrow/util/string.h>

#include <span>

#include "base/text.h"
#include "formats/rows/row_encoder.h"
#include "formats/rows/stored_values.h"

namespace inlet {
namespace {

using Stored = arrow::Type;

// Files from Arrow's own writers bring back its other layouts.
Result<ArrayPtr> ToPlainLayout(const ArrayPtr& array) {
  if (array == nullptr) return array;
  const arrow::DataType& type = *array->type();
  switch (type.id()) {
    case Stored::DICTIONARY: {
      const auto& values = static_cast<const arrow::DictionaryType&>(type).value_type();
      return arrow::compute::Cast(*array, values).Map(ToPlainLayout);
    }
    case Stored::EXTENSION:
      return ToPlainLayout(static_cast<const arrow::ExtensionArray&>(*array).storage());
    case Stored::HALF_FLOAT:
      return arrow::compute::Cast(*array, arrow::float32());
    case Stored::DECIMAL32:
    case Stored::DECIMAL64:
    case Stored::DECIMAL256:
      return arrow::compute::Cast(
          *array, arrow::decimal128(
                      38, std::min(static_cast<const arrow::DecimalType&>(type).scale(), 38)));
    case Stored::LARGE_LIST:
    case Stored::FIXED_SIZE_LIST:
      return arrow::compute::Cast(*array, arrow::list(type.field(0)));
    case Stored::LARGE_STRING:
    case Stored::STRING_VIEW:
    case Stored::LARGE_BINARY:
    case Stored::BINARY_VIEW:
    case Stored::FIXED_SIZE_BINARY:
      return arrow::compute::Cast(*array, arrow::binary());
    default:
      return array;
  }
}

/// Calls `append(row, buffer)` for each value that is not null.
template <typename Append>
Result<ArrayPtr> Rebuild(const arrow::Array& array, const Type& type, const std::string& path,
                         const Append& append) {
  ColumnBuffer buffer(type, path);
  for (int64_t row = 0; row < array.length(); ++row) {
    if (array.IsNull(row)) {
      buffer.AppendNull();
    } else {
      ARROW_RETURN_NOT_OK(append(row, &buffer));
    }
  }
  return buffer.Finish();
}

Result<ArrayPtr> ConformTimestamps(const StoredColumn& column, const Type& type,
                                   const std::string& path, const StoredCalendar& calendar) {
  static constexpr int64_t kTicksByUnit[] = {1, 1'000, 1'000'000, kNanosPerSecond};
  const auto& stored = static_cast<const arrow::TimestampType&>(*column.values->type());
  // Flink shifts INT96 whatever the column's type.
  const bool shifts =
      column.is_int96 || (!stored.timezone().empty() && type.id == TypeId::kTimestamp);
  const bool keeps_clock = !shifts || (calendar.zone.id() == "UTC" && !calendar.is_hybrid);
  if (keeps_clock && stored.unit() == arrow::TimeUnit::MICRO && type.precision == 6) {
    return column.values->View(ToArrow(type));
  }
  if (keeps_clock && stored.unit() == arrow::TimeUnit::MILLI && type.precision >= 3) {
    // It fails on a time that is out of range, which the loop below names.
    Result<ArrayPtr> cast = arrow::compute::Cast(*column.values, ToArrow(type));
    if (cast.ok()) return cast;
  }
  return Rebuild(*column.values, type, path, [&](int64_t row, ColumnBuffer* buffer) {
    const auto ticks = ValueAt<int64_t>(*column.values, row);
    EpochTime time = EpochTime::FromTicks(ticks, kTicksByUnit[stored.unit()]);
    if (column.nanos != nullptr) {
      const auto nanos = ValueAt<uint64_t>(*column.nanos, row);
      time.nanos += static_cast<int32_t>((nanos - static_cast<uint64_t>(ticks) * 1'000) % 1'000);
    }
    return AppendStoredTimestamp(
        shifts ? ToWallClock(time, calendar.zone, calendar.is_hybrid) : time, buffer);
  });
}

bool IsUuid(const arrow::DataType& type) {
  return type.id() == Stored::EXTENSION &&
         static_cast<const arrow::ExtensionType&>(type).extension_name() == "arrow.uuid";
}

Result<ArrayPtr> PrintUuids(const arrow::Array& bytes, const Type& type, const std::string& path) {
  return Rebuild(bytes, type, path, [&](int64_t row, ColumnBuffer* buffer) {
    std::string text = ToLower(arrow::HexEncode(BytesAt(bytes, row)));
    for (const size_t position : {8, 13, 18, 23}) text.insert(position, "-");
    buffer->AppendBytes(text);
    return Status::OK();
  });
}

bool IsAscii(const arrow::Array& strings) {
  const auto& bytes = static_cast<const arrow::BinaryArray&>(strings);
  if (bytes.length() == 0) return true;
  uint8_t all_bits = 0;
  const uint8_t* first = bytes.raw_data() + bytes.value_offset(0);
  for (const uint8_t byte : std::span(first, bytes.total_values_length())) all_bits |= byte;
  return all_bits < 0x80;
}

bool Widens(Stored::type stored, const Type& type) {
  if (arrow::is_integer(stored)) return type.is_numeric();
  if (arrow::is_floating(stored)) return type.id == TypeId::kFloat || type.id == TypeId::kDouble;
  return arrow::is_time(stored) && type.id == TypeId::kTime;
}

Result<ArrayPtr> ConformScalars(const StoredColumn& column, const Type& type,
                                const std::string& path, const StoredCalendar& calendar) {
  const arrow::Array& values = *column.values;
  const Stored::type stored = values.type_id();
  if (stored == Stored::TIMESTAMP && type.is_timestamp()) {
    return ConformTimestamps(column, type, path, calendar);
  }
  if (stored == Stored::DATE32 && type.id == TypeId::kDate && calendar.is_hybrid) {
    return Rebuild(values, type, path, [&](int64_t row, ColumnBuffer* buffer) {
      return AppendStoredInteger(HybridToProlepticDays(IntegerAt(values, row)), buffer);
    });
  }
  const std::shared_ptr<arrow::DataType> wanted = ToArrow(type);
  if (arrow::is_binary_like(stored) && (type.is_string() || type.is_binary())) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr view, values.View(wanted));
    if (type.is_binary() || IsAscii(values) || view->ValidateFull().ok()) return view;
    return Rebuild(values, type, path, [&](int64_t row, ColumnBuffer* buffer) {
      AppendStoredBytes(BytesAt(values, row), buffer);
      return Status::OK();
    });
  }
  if (values.type()->Equals(wanted)) return column.values;
  if (stored == Stored::DECIMAL128 && type.id == TypeId::kDecimal) {
    const int scale = static_cast<const arrow::DecimalType&>(*values.type()).scale();
    return Rebuild(values, type, path, [&](int64_t row, ColumnBuffer* buffer) {
      return AppendStoredDecimal(ValueAt<Int128>(values, row), scale, buffer);
    });
  }
  if (!Widens(stored, type)) return StoredTypeMismatch(path, values.type()->ToString(), type);
  if (arrow::is_signed_integer(stored)) {
    return Rebuild(values, type, path, [&](int64_t row, ColumnBuffer* buffer) {
      return AppendStoredInteger(IntegerAt(values, row), buffer);
    });
  }
  auto options = arrow::compute::CastOptions::Safe();
  options.allow_time_truncate = options.allow_float_truncate = true;
  Result<ArrayPtr> cast = arrow::compute::Cast(values, wanted, options);
  return cast.ok() ? cast : WithContext(cast.status(), fmt::format("field '{}'", path));
}

StoredColumn Child(const StoredColumn& parent, int index) {
  const auto child = [&](const ArrayPtr& array) {
    return array != nullptr ? arrow::MakeArray(array->data()->child_data[index]) : nullptr;
  };
  return {
      .values = child(parent.values), .is_int96 = parent.is_int96, .nanos = child(parent.nanos)};
}

std::shared_ptr<arrow::ArrayData> WithChildren(const arrow::Array& array,
                                               std::shared_ptr<arrow::DataType> type,
                                               const arrow::ArrayVector& children) {
  std::shared_ptr<arrow::ArrayData> data = array.data()->Copy();
  data->type = std::move(type);
  data->child_data.clear();
  for (const ArrayPtr& child : children) data->child_data.push_back(child->data());
  return data;
}

Result<arrow::ArrayVector> ConformFields(const StoredColumn& row, const Type& type,
                                         const std::string& path, const StoredCalendar& calendar) {
  std::vector<std::string> names;
  for (const auto& field : row.values->type()->fields()) names.push_back(field->name());
  arrow::ArrayVector fields;
  for (const Field& field : type.fields) {
    const std::optional<int> index = FindStoredName(names, field.name);
    ARROW_ASSIGN_OR_RAISE(
        fields.emplace_back(),
        index ? Conform(Child(row, *index), field.type, path + "." + field.name, calendar)
              : arrow::MakeArrayOfNull(ToArrow(field.type),
                                       row.values->offset() + row.values->length()));
  }
  return fields;
}

bool IsListOfPairs(const arrow::DataType& type) {
  if (type.id() != Stored::LIST) return false;
  const arrow::Field& entry = *type.field(0);
  return !entry.nullable() && entry.type()->id() == Stored::STRUCT &&
         entry.type()->num_fields() == 2;
}

Result<ArrayPtr> ConformNested(const StoredColumn& column, const Type& type,
                               const std::string& path, const StoredCalendar& calendar) {
  const std::shared_ptr<arrow::DataType> wanted = ToArrow(type);
  const bool is_list_of_entries =
      wanted->id() == Stored::MAP && IsListOfPairs(*column.values->type());
  if (column.values->type_id() != wanted->id() && !is_list_of_entries) {
    return StoredTypeMismatch(path, column.values->type()->ToString(), type);
  }
  arrow::ArrayVector children;
  if (type.id == TypeId::kRow) {
    ARROW_ASSIGN_OR_RAISE(children, ConformFields(column, type, path, calendar));
  } else if (type.id == TypeId::kArray) {
    ARROW_ASSIGN_OR_RAISE(children.emplace_back(),
                          Conform(Child(column, 0), ChildType(type, 0), path + "[]", calendar));
  } else {
    const StoredColumn entries = Child(column, 0);
    if (Child(entries, 0).values->null_count() > 0) {
      return Error(
          "field '{}': a map's key is NULL; declare it as ARRAY<ROW<`key` {}, `value` {}>>", path,
          ChildType(type, 0).WithNullable(true).ToString(), ChildType(type, 1).ToString());
    }
    for (const int i : {0, 1}) {
      ARROW_ASSIGN_OR_RAISE(children.emplace_back(),
                            Conform(Child(entries, i), ChildType(type, i), path + "[]", calendar));
    }
    children = {
        arrow::MakeArray(WithChildren(*entries.values, wanted->field(0)->type(), children))};
  }
  return arrow::MakeArray(WithChildren(*column.values, wanted, children));
}

}  // namespace

Result<ArrayPtr> Conform(const StoredColumn& column, const Type& type, const std::string& path,
                         const StoredCalendar& calendar) {
  // A writer that infers types gives any type to a column that holds only NULLs.
  if (column.values->null_count() == column.values->length()) {
    return arrow::MakeArrayOfNull(ToArrow(type), column.values->length());
  }
  StoredColumn plain = column;
  ARROW_ASSIGN_OR_RAISE(plain.values, ToPlainLayout(column.values));
  ARROW_ASSIGN_OR_RAISE(plain.nanos, ToPlainLayout(column.nanos));
  if (type.is_string() && IsUuid(*column.values->type()))
    return PrintUuids(*plain.values, type, path);
  return type.is_nested() ? ConformNested(plain, type, path, calendar)
                          : ConformScalars(plain, type, path, calendar);
}

}  // namespace inlet
