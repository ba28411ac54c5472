#pragma once

#include <arrow/array.h>

#include <cstdint>
#include <cstring>
#include <ranges>
#include <string>

#include "formats/format.h"
#include "types/calendar.h"

namespace inlet {

/// A RowEncoder encodes row by row, for messages and for the records of a file alike.
class RowEncoder : public MessageEncoder {
 public:
  Result<ArrayPtr> Encode(const arrow::RecordBatch& batch) final;

  /// Appends one row's message.
  virtual Status AppendRow(const arrow::ArrayVector& columns, int64_t row, std::string* out) = 0;

 protected:
  /// Returns whether the row's message is null, and not just empty.
  virtual bool IsNullMessage(const arrow::ArrayVector& columns, int64_t row) const;
};

/// Returns a value of an array of fixed width. T is its C type, Int128 for DECIMAL.
template <typename T>
T ValueAt(const arrow::Array& array, int64_t row) {
  const arrow::ArrayData& data = *array.data();
  T value;
  std::memcpy(&value, data.buffers[1]->data() + (data.offset + row) * sizeof(T), sizeof(T));
  return value;
}

inline bool BooleanAt(const arrow::Array& array, int64_t row) {
  return static_cast<const arrow::BooleanArray&>(array).Value(row);
}

/// Returns a value of a string or binary array.
inline std::string_view BytesAt(const arrow::Array& array, int64_t row) {
  return static_cast<const arrow::BinaryArray&>(array).GetView(row);
}

inline EpochTime TimestampAt(const arrow::Array& array, int64_t row, const Type& type) {
  return EpochTime::FromTicks(ValueAt<int64_t>(array, row), TicksPerSecond(type.precision));
}

/// Returns a value of any array whose values are integers: dates, times and intervals too.
int64_t IntegerAt(const arrow::Array& array, int64_t row);

/// Returns the indexes, in its child arrays, of the elements or entries of an ARRAY or MAP.
inline auto ElementsAt(const arrow::Array& array, int64_t row) {
  const auto& list = static_cast<const arrow::ListArray&>(array);
  return std::views::iota(list.value_offset(row), list.value_offset(row + 1));
}

/// Returns the array of a nested type's child, numbered as in ColumnBuffer::children.
const arrow::Array& ChildArray(const arrow::Array& array, int index);
/// Returns the type of that child. A MULTISET is a MAP to INT.
const Type& ChildType(const Type& type, int index);

}  // namespace inlet
