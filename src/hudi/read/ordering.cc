#include <arrow/api.h>
#include <arrow/util/endian.h>

#include <bit>
#include <cmath>
#include <limits>

#include "formats/rows/column_buffer.h"
#include "hudi/read/merge_rule.h"

namespace inlet::hudi {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

uint64_t SortableBits(int64_t value) { return static_cast<uint64_t>(value) ^ kSignBit; }

/// As Java compares them: -0.0 is below 0.0, and NaN is above all.
uint64_t SortableBits(double value) {
  if (std::isnan(value)) return std::numeric_limits<uint64_t>::max();
  const auto bits = std::bit_cast<uint64_t>(value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

/// `words(row)` gives an array of 64-bit words, the most significant first.
template <typename Words>
Result<ArrayPtr> EncodeWords(const arrow::Array& column, Words words) {
  ColumnBuffer out(Type::Bytes(), "");
  const bool has_nulls = column.null_count() > 0;
  for (int64_t row = 0; row < column.length(); ++row) {
    auto value = words(row);
    for (uint64_t& word : value) word = arrow::bit_util::ToBigEndian(word);
    const size_t size = has_nulls && column.IsNull(row) ? 0 : sizeof value;
    out.AppendBytes({reinterpret_cast<const char*>(value.data()), size});
  }
  return out.Finish();
}

template <typename Stored, typename Wide>
Result<ArrayPtr> EncodeNumbers(const arrow::Array& column) {
  const Stored* values = column.data()->GetValues<Stored>(1);
  return EncodeWords(column,
                     [values](int64_t row) { return std::array{SortableBits(Wide{values[row]})}; });
}

Result<ArrayPtr> EncodeTexts(const arrow::BinaryArray& column) {
  ColumnBuffer out(Type::Bytes(), "");
  std::string value;
  for (int64_t row = 0; row < column.length(); ++row) {
    value.clear();
    // The first byte puts the empty text above NULL.
    if (column.IsValid(row)) value.append(1, '\1').append(column.GetView(row));
    out.AppendBytes(value);
  }
  return out.Finish();
}

Result<ArrayPtr> EncodeColumn(const arrow::Array& column) {
  switch (column.type_id()) {
    case arrow::Type::BOOL:
      return EncodeWords(column, [&](int64_t row) {
        return std::array{uint64_t{static_cast<const arrow::BooleanArray&>(column).Value(row)}};
      });
    case arrow::Type::INT8:
      return EncodeNumbers<int8_t, int64_t>(column);
    case arrow::Type::INT16:
      return EncodeNumbers<int16_t, int64_t>(column);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::TIME32:
      return EncodeNumbers<int32_t, int64_t>(column);
    case arrow::Type::INT64:
    case arrow::Type::TIMESTAMP:
      return EncodeNumbers<int64_t, int64_t>(column);
    case arrow::Type::FLOAT:
      return EncodeNumbers<float, double>(column);
    case arrow::Type::DOUBLE:
      return EncodeNumbers<double, double>(column);
    case arrow::Type::DECIMAL128:
      return EncodeWords(column, [&](int64_t row) {
        const arrow::Decimal128 value(
            static_cast<const arrow::Decimal128Array&>(column).Value(row));
        return std::array{SortableBits(value.high_bits()), value.low_bits()};
      });
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return EncodeTexts(static_cast<const arrow::BinaryArray&>(column));
    default:
      return Error("a column of type {} cannot order rows", column.type()->ToString());
  }
}

/// Each part ends with 00 00, and a 00 within it becomes 00 01, so that a prefix sorts first.
Result<ArrayPtr> JoinParts(const std::vector<ArrayPtr>& parts) {
  ColumnBuffer out(Type::Bytes(), "");
  std::string value;
  for (int64_t row = 0; row < parts[0]->length(); ++row) {
    value.clear();
    for (const ArrayPtr& part : parts) {
      for (const char byte : static_cast<const arrow::BinaryArray&>(*part).GetView(row)) {
        value += byte;
        if (byte == '\0') value += '\1';
      }
      value.append(2, '\0');
    }
    out.AppendBytes(value);
  }
  return out.Finish();
}

}  // namespace

Result<std::shared_ptr<arrow::BinaryArray>> EncodeOrdering(const std::vector<ArrayPtr>& columns) {
  std::vector<ArrayPtr> parts;
  for (const ArrayPtr& column : columns) {
    ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), EncodeColumn(*column));
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr values,
                        parts.size() == 1 ? Result<ArrayPtr>(parts[0]) : JoinParts(parts));
  return std::static_pointer_cast<arrow::BinaryArray>(values);
}

}  // namespace inlet::hudi
