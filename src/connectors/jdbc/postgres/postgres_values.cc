#include "connectors/jdbc/postgres/postgres_values.h"

#include <arrow/array.h>
#include <arrow/util/string.h>

#include "formats/rows/row_encoder.h"
#include "types/number_text.h"
#include "types/time_text.h"

namespace inlet::jdbc {
namespace {

bool IsInstant(const arrow::DataType& type) {
  return !static_cast<const arrow::TimestampType&>(type).timezone().empty();
}

void AppendPostgresArray(const arrow::ListArray& lists, int64_t row, std::string* out) {
  const arrow::Array& elements = *lists.values();
  std::string element;
  out->push_back('{');
  for (int64_t index = lists.value_offset(row); index < lists.value_offset(row + 1); ++index) {
    if (index > lists.value_offset(row)) out->push_back(',');
    if (elements.IsNull(index)) {
      out->append("NULL");
    } else if (elements.type_id() == arrow::Type::LIST) {
      AppendPostgresText(elements, index, out);
    } else {
      element.clear();
      AppendPostgresText(elements, index, &element);
      out->push_back('"');
      for (const char c : element) {
        if (c == '"' || c == '\\') out->push_back('\\');
        out->push_back(c);
      }
      out->push_back('"');
    }
  }
  out->push_back('}');
}

}  // namespace

unsigned PostgresTypeOf(const arrow::DataType& type) {
  enum : unsigned {
    kUnspecified = 0,
    kBool = 16,
    kBytea = 17,
    kInt8 = 20,
    kInt2 = 21,
    kInt4 = 23,
    kFloat4 = 700,
    kFloat8 = 701,
    kDate = 1082,
    kTime = 1083,
    kTimestamp = 1114,
    kTimestampTz = 1184,
    kNumeric = 1700,
  };
  switch (type.id()) {
    case arrow::Type::BOOL:
      return kBool;
    case arrow::Type::BINARY:
      return kBytea;
    case arrow::Type::INT8:
    case arrow::Type::INT16:
      return kInt2;
    case arrow::Type::INT32:
      return kInt4;
    case arrow::Type::INT64:
      return kInt8;
    case arrow::Type::FLOAT:
      return kFloat4;
    case arrow::Type::DOUBLE:
      return kFloat8;
    case arrow::Type::DECIMAL128:
      return kNumeric;
    case arrow::Type::DATE32:
      return kDate;
    case arrow::Type::TIME32:
      return kTime;
    case arrow::Type::TIMESTAMP:
      return IsInstant(type) ? kTimestampTz : kTimestamp;
    default:
      return kUnspecified;
  }
}

void AppendPostgresText(const arrow::Array& values, int64_t row, std::string* out) {
  switch (values.type_id()) {
    case arrow::Type::BOOL:
      return out->push_back(static_cast<const arrow::BooleanArray&>(values).Value(row) ? 't' : 'f');
    case arrow::Type::INT8:
      return AppendInteger(ValueAt<int8_t>(values, row), out);
    case arrow::Type::INT16:
      return AppendInteger(ValueAt<int16_t>(values, row), out);
    case arrow::Type::INT32:
      return AppendInteger(ValueAt<int32_t>(values, row), out);
    case arrow::Type::INT64:
      return AppendInteger(ValueAt<int64_t>(values, row), out);
    case arrow::Type::FLOAT:
      return AppendFloat(ValueAt<float>(values, row), out);
    case arrow::Type::DOUBLE:
      return AppendDouble(ValueAt<double>(values, row), out);
    case arrow::Type::DECIMAL128:
      return AppendDecimal(ValueAt<Int128>(values, row),
                           static_cast<const arrow::DecimalType&>(*values.type()).scale(), out);
    case arrow::Type::DATE32:
      return AppendDate(ValueAt<int32_t>(values, row), out);
    case arrow::Type::TIME32: {
      const auto millis = ValueAt<int32_t>(values, row);
      return AppendTime(millis / 1'000, millis % 1'000 * 1'000'000, 3, out);
    }
    case arrow::Type::TIMESTAMP:
      AppendTimestamp(EpochTime::FromTicks(ValueAt<int64_t>(values, row), 1'000'000), 6, out);
      if (IsInstant(*values.type())) out->append("+00");
      return;
    case arrow::Type::BINARY:
      out->append("\\x").append(
          arrow::HexEncode(static_cast<const arrow::BinaryArray&>(values).GetView(row)));
      return;
    case arrow::Type::LIST:
      return AppendPostgresArray(static_cast<const arrow::ListArray&>(values), row, out);
    default:
      out->append(static_cast<const arrow::StringArray&>(values).GetView(row));
  }
}

}  // namespace inlet::jdbc
