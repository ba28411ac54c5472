#pragma once

#include <arrow/array/data.h>

#include <compare>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace inlet {

/// A Cell refers to one value of any type, where it lies in an array. By default it is NULL.
class Cell {
 public:
  Cell() = default;
  Cell(const arrow::ArraySpan& array, int64_t index) : array_(&array), index_(index) {}

  const arrow::ArraySpan& array() const { return *array_; }
  int64_t index() const { return index_; }
  bool is_null() const { return array_ == nullptr || array_->IsNull(index_); }

  /// `T` is the Arrow form of the type: a number, bool or std::string_view.
  template <typename T>
  T As() const {
    const uint8_t* data = array_->buffers[1].data;
    const int64_t position = array_->offset + index_;
    if constexpr (std::is_same_v<T, bool>) {
      return arrow::bit_util::GetBit(data, position);
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      return {reinterpret_cast<const char*>(array_->buffers[2].data) + offsets()[0],
              static_cast<size_t>(size())};
    } else {
      T value;
      std::memcpy(&value, data + position * sizeof(T), sizeof(T));
      return value;
    }
  }
  std::string_view text() const { return As<std::string_view>(); }

  /// These access an array, or a map, whose elements are rows of a key and a value.
  int32_t size() const { return offsets()[1] - offsets()[0]; }
  Cell operator[](int64_t element) const { return {array_->child_data[0], offsets()[0] + element}; }
  void AppendElementsTo(std::vector<Cell>* cells) const;

  /// Returns a field of a row.
  Cell field(size_t position) const {
    return {array_->child_data[position], array_->offset + index_};
  }

  /// This is a total order on values of one type: NULL comes first and equals itself, NaN comes
  /// last.
  std::weak_ordering operator<=>(const Cell& other) const;
  bool operator==(const Cell& other) const { return std::is_eq(*this <=> other); }

 private:
  const int32_t* offsets() const { return array_->GetValues<int32_t>(1) + index_; }

  const arrow::ArraySpan* array_ = nullptr;
  int64_t index_ = 0;
};

using Cells = std::vector<Cell>;

}  // namespace inlet
