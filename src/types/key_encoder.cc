// Each value is a marker byte, followed by:
//
//   boolean, number, time   its bits, big-endian, changed so that they sort unsigned; zeros if NULL
//   string, bytes           the bytes, with 00 as 01 01 and 01 as 01 02, and then 00
//   array, map              the elements, and then 00
//   row                     the fields
//
// A NULL of the last three is its marker alone. A descending column has all its bits inverted.
#include "types/key_encoder.h"

#include <arrow/api.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>

#include "types/key_values.h"

namespace inlet {
namespace {

/// A key style says how a column's own values are encoded. Nested values take the default.
struct KeyStyle {
  /// Whether -0.0 equals 0.0, and NaN lies next to NULL.
  bool for_sorting = false;
  bool nulls_low = true;

  char null_marker() const { return nulls_low ? kLowNull : kHighNull; }
};

EncodedKeys EncodeKeyColumn(const arrow::Array& column, KeyStyle style = {});

/// Calls `write(row, out)` for each row, where `out` follows the marker and has `width` bytes.
template <typename Write>
EncodedKeys EncodeFixed(const arrow::Array& column, KeyStyle style, size_t width, Write write) {
  const int64_t rows = column.length();
  EncodedKeys keys{.rows = rows, .width = width + 1, .bytes = std::string(rows * (width + 1), 0)};
  const bool has_nulls = column.null_count() > 0;
  char* out = keys.bytes.data();
  for (int64_t row = 0; row < rows; ++row, out += width + 1) {
    if (has_nulls && column.IsNull(row)) {
      *out = style.null_marker();
    } else {
      *out = kKeyValue;
      write(row, out + 1);
    }
  }
  return keys;
}

template <typename Integer>
EncodedKeys EncodeIntegers(const arrow::Array& column, KeyStyle style) {
  const Integer* values = column.data()->GetValues<Integer>(1);
  return EncodeFixed(column, style, sizeof(Integer),
                     [values](int64_t row, char* out) { StoreOrdered(values[row], out); });
}

template <typename Float>
EncodedKeys EncodeFloats(const arrow::Array& column, KeyStyle style) {
  const Float* values = column.data()->GetValues<Float>(1);
  return EncodeFixed(column, style, sizeof(Float), [values, style](int64_t row, char* out) {
    if (style.for_sorting && std::isnan(values[row])) {
      out[-1] = style.nulls_low ? kLowNan : kHighNan;
      return;
    }
    StoreOrdered<Float>(style.for_sorting && values[row] == 0 ? 0 : values[row], out);
  });
}

template <size_t kWords>
EncodedKeys EncodeDecimals(const arrow::Array& column, KeyStyle style) {
  using Words = std::array<uint64_t, kWords>;
  const Words* values = column.data()->GetValues<Words>(1);
  return EncodeFixed(column, style, sizeof(Words),
                     [values](int64_t row, char* out) { StoreOrdered(values[row], out); });
}

/// Calls `write(row, out)` for each row that is not NULL, and continues where that returns.
/// `most_bytes` bounds what all calls write together.
template <typename Write>
EncodedKeys EncodeVariable(const arrow::Array& column, KeyStyle style, size_t most_bytes,
                           Write write) {
  const int64_t rows = column.length();
  EncodedKeys keys{.rows = rows,
                   .offsets = std::vector<size_t>(rows + 1),
                   .bytes = std::string(rows + most_bytes, 0)};
  const bool has_nulls = column.null_count() > 0;
  char* const begin = keys.bytes.data();
  char* out = begin;
  for (int64_t row = 0; row < rows; ++row) {
    const bool is_null = has_nulls && column.IsNull(row);
    *out++ = is_null ? style.null_marker() : char{kKeyValue};
    if (!is_null) out = write(row, out);
    keys.offsets[row + 1] = out - begin;
  }
  keys.bytes.resize(out - begin);
  return keys;
}

char* CopyKeyBytes(std::string_view bytes, char* out) {
  return std::copy(bytes.begin(), bytes.end(), out);
}

std::span<const uint8_t> AllBytesOf(const arrow::BinaryArray& column) {
  const auto length = static_cast<size_t>(column.total_values_length());
  return {length > 0 ? column.raw_data() + column.value_offset(0) : nullptr, length};
}

bool HasEscapes(const arrow::BinaryArray& column) {
  uint8_t lowest = UINT8_MAX;
  for (const uint8_t byte : AllBytesOf(column)) lowest = std::min(lowest, byte);
  return lowest <= kKeyEscape;
}

EncodedKeys EncodeStrings(const arrow::BinaryArray& column, KeyStyle style) {
  const auto needs_escape = [](uint8_t byte) { return byte <= kKeyEscape; };
  const int64_t length = column.total_values_length();
  const int64_t escapes =
      HasEscapes(column) ? std::ranges::count_if(AllBytesOf(column), needs_escape) : 0;
  return EncodeVariable(column, style, length + escapes + column.length(),
                        [&](int64_t row, char* out) {
                          if (escapes == 0) {
                            out = CopyKeyBytes(column.GetView(row), out);
                          } else {
                            for (const char byte : column.GetView(row)) {
                              if (needs_escape(byte)) *out++ = kKeyEscape;
                              *out++ = needs_escape(byte) ? static_cast<char>(byte + 1) : byte;
                            }
                          }
                          *out = kKeyEnd;
                          return out + 1;
                        });
}

EncodedKeys EncodeLists(const arrow::ListArray& column, KeyStyle style) {
  const int64_t rows = column.length();
  const int32_t first = rows > 0 ? column.value_offset(0) : 0;
  const int32_t last = rows > 0 ? column.value_offset(rows) : 0;
  const EncodedKeys elements = EncodeKeyColumn(*column.values()->Slice(first, last - first));
  return EncodeVariable(column, style, elements.bytes.size() + rows, [&](int64_t row, char* out) {
    for (int32_t at = column.value_offset(row); at < column.value_offset(row + 1); ++at) {
      out = CopyKeyBytes(elements[at - first], out);
    }
    *out = kKeyEnd;
    return out + 1;
  });
}

EncodedKeys EncodeStructs(const arrow::StructArray& column, KeyStyle style) {
  const EncodedKeys fields = EncodeKeys(column.fields(), column.length());
  return EncodeVariable(column, style, fields.bytes.size(),
                        [&](int64_t row, char* out) { return CopyKeyBytes(fields[row], out); });
}

EncodedKeys EncodeKeyColumn(const arrow::Array& column, KeyStyle style) {
  switch (column.type_id()) {
    case arrow::Type::NA:
      return EncodeFixed(column, style, 0, [](int64_t, char*) {});
    case arrow::Type::BOOL:
      return EncodeFixed(column, style, 1, [&](int64_t row, char* out) {
        *out = static_cast<const arrow::BooleanArray&>(column).Value(row) ? 1 : 0;
      });
    case arrow::Type::INT8:
      return EncodeIntegers<int8_t>(column, style);
    case arrow::Type::INT16:
      return EncodeIntegers<int16_t>(column, style);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::TIME32:
      return EncodeIntegers<int32_t>(column, style);
    case arrow::Type::FLOAT:
      return EncodeFloats<float>(column, style);
    case arrow::Type::DOUBLE:
      return EncodeFloats<double>(column, style);
    case arrow::Type::DECIMAL128:
      return EncodeDecimals<2>(column, style);
    case arrow::Type::DECIMAL256:
      return EncodeDecimals<4>(column, style);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return EncodeStrings(static_cast<const arrow::BinaryArray&>(column), style);
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return EncodeLists(static_cast<const arrow::ListArray&>(column), style);
    case arrow::Type::STRUCT:
      return EncodeStructs(static_cast<const arrow::StructArray&>(column), style);
    default:
      // What is left of the types in type.h are BIGINT, timestamps and durations.
      return EncodeIntegers<int64_t>(column, style);
  }
}

/// A key part is one column of a key. Plain strings are most of a row's bytes, so they are not
/// encoded by themselves first.
struct KeyPart {
  EncodedKeys encoded;
  const arrow::BinaryArray* plain = nullptr;

  bool has_fixed_width() const { return plain == nullptr && encoded.offsets.empty(); }

  void AddSizes(std::span<size_t> sizes) const {
    for (int64_t row = 0; row < std::ssize(sizes); ++row) {
      if (plain == nullptr) {
        sizes[row] += encoded[row].size();
      } else {
        sizes[row] += plain->IsNull(row) ? 1 : plain->value_length(row) + 2;
      }
    }
  }

  /// The bytes at `out` must be zero.
  char* Write(int64_t row, char* out) const {
    constexpr size_t kWordWidth = 1 + sizeof(int64_t);
    if (encoded.width == kWordWidth && encoded.offsets.empty()) {
      return std::copy_n(&encoded.bytes[row * kWordWidth], kWordWidth, out);
    }
    if (plain == nullptr) return CopyKeyBytes(encoded[row], out);
    const bool is_null = plain->IsNull(row);
    *out++ = is_null ? kLowNull : kKeyValue;
    return is_null ? out : CopyKeyBytes(plain->GetView(row), out) + 1;
  }
};

/// Returns each row's parts, one after the other.
EncodedKeys JoinKeyParts(std::vector<KeyPart> parts, int64_t rows) {
  if (parts.size() == 1 && parts[0].plain == nullptr) return std::move(parts[0].encoded);
  EncodedKeys keys{.rows = rows};
  for (const KeyPart& part : parts) keys.width += part.has_fixed_width() ? part.encoded.width : 0;
  if (!std::ranges::all_of(parts, &KeyPart::has_fixed_width)) {
    keys.offsets.assign(rows + 1, keys.width);
    keys.offsets[0] = 0;
    for (const KeyPart& part : parts) {
      if (!part.has_fixed_width()) part.AddSizes(std::span(keys.offsets).subspan(1));
    }
    std::partial_sum(keys.offsets.begin(), keys.offsets.end(), keys.offsets.begin());
  }
  keys.bytes.resize(keys.offsets.empty() ? rows * keys.width : keys.offsets.back());
  char* out = keys.bytes.data();
  for (int64_t row = 0; row < rows; ++row) {
    for (const KeyPart& part : parts) out = part.Write(row, out);
  }
  return keys;
}

}  // namespace

EncodedKeys EncodeKeys(const arrow::ArrayVector& columns, int64_t rows) {
  std::vector<KeyPart> parts;
  for (const auto& column : columns) {
    const auto* strings = arrow::is_binary_like(column->type_id())
                              ? static_cast<const arrow::BinaryArray*>(column.get())
                              : nullptr;
    parts.push_back(strings != nullptr && !HasEscapes(*strings)
                        ? KeyPart{.plain = strings}
                        : KeyPart{EncodeKeyColumn(*column)});
  }
  return JoinKeyParts(std::move(parts), rows);
}

EncodedKeys EncodeSortKeys(const arrow::RecordBatch& batch, const std::vector<SortColumn>& order) {
  std::vector<KeyPart> parts;
  for (const SortColumn& key : order) {
    const KeyStyle style{.for_sorting = true, .nulls_low = key.nulls_first != key.descending};
    parts.push_back({EncodeKeyColumn(*batch.column(key.column), style)});
    if (!key.descending) continue;
    for (char& byte : parts.back().encoded.bytes) byte = static_cast<char>(~byte);
  }
  return JoinKeyParts(std::move(parts), batch.num_rows());
}

}  // namespace inlet
