// These read and build columns of fixed-width values, whatever their Arrow type.
#pragma once

#include <arrow/array.h>
#include <arrow/buffer_builder.h>

#include <cstring>
#include <optional>

#include "base/status.h"
#include "types/batch.h"

namespace inlet {

/// A number reader reads the values of an array, which need not be aligned for a 128-bit type.
template <typename Number>
class NumberReader {
 public:
  explicit NumberReader(const arrow::Array& array)
      : bytes_(array.data()->GetValues<char>(1, array.offset() * sizeof(Number))) {}

  Number operator[](int64_t row) const {
    Number value;
    std::memcpy(&value, bytes_ + row * sizeof(Number), sizeof(Number));
    return value;
  }

 private:
  const char* bytes_;
};

/// Builds an array from `value_of(row)`, which returns an optional number and is called in order.
template <typename ValueOf>
Result<ArrayPtr> BuildNumbers(const std::shared_ptr<arrow::DataType>& type, int64_t rows,
                              ValueOf value_of) {
  using Number = typename std::invoke_result_t<ValueOf, int64_t>::value_type;
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::Buffer> values,
                        arrow::AllocateBuffer(rows * sizeof(Number)));
  ARROW_ASSIGN_OR_RAISE(const auto validity, arrow::AllocateBitmap(rows));
  uint8_t* const bits = validity->mutable_data();
  std::fill_n(bits, validity->size(), 0xff);
  auto* const out = values->mutable_data_as<Number>();
  int64_t nulls = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const std::optional<Number> value = value_of(row);
    out[row] = value.value_or(Number());
    if (value) continue;
    arrow::bit_util::ClearBit(bits, row);
    ++nulls;
  }
  return arrow::MakeArray(arrow::ArrayData::Make(type, rows, {validity, values}, nulls));
}

}  // namespace inlet
