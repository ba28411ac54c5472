// These are the columns that Rowwise fills, by the C++ type of their values. Rows are written in
// order.
#pragma once

#include <arrow/array/builder_base.h>
#include <arrow/buffer.h>
#include <arrow/util/bit_util.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "functions/cell.h"
#include "functions/kernel.h"
#include "types/calendar.h"

namespace inlet {

/// Texts holds the elements of an ARRAY<STRING>, or the keys and values of a MAP<STRING, STRING> in
/// turn.
using Texts = std::vector<std::optional<std::string_view>>;

/// ColumnBuffers holds which rows have a value and, for values of a fixed size, those values.
class ColumnBuffers {
 public:
  /// Rows outside `rows` are NULL from the start.
  Status Start(const Selection& rows, const Type& type, int value_bits);
  Result<ArrayPtr> Finish(std::shared_ptr<arrow::Buffer> bytes = nullptr);

  bool IsValid(int64_t row) const { return arrow::bit_util::GetBit(valid_, row); }
  void SetNull(int64_t row) { arrow::bit_util::ClearBit(valid_, row); }

 protected:
  const Type& type() const { return *type_; }
  uint8_t* values() { return values_; }

 private:
  const Type* type_ = nullptr;
  int64_t length_ = 0;
  arrow::BufferVector buffers_;
  uint8_t* valid_ = nullptr;
  uint8_t* values_ = nullptr;
};

template <typename T>
class ColumnWriter : public ColumnBuffers {
 public:
  Status Start(const Selection& rows, const Type& type) {
    return ColumnBuffers::Start(rows, type, std::is_same_v<T, bool> ? 1 : 8 * sizeof(T));
  }
  Status Put(int64_t row, T value) {
    if constexpr (std::is_same_v<T, bool>) {
      arrow::bit_util::SetBitTo(values(), row, value);
    } else {
      reinterpret_cast<T*>(values())[row] = value;
    }
    return Status::OK();
  }
  Status PutNull(int64_t row) {
    SetNull(row);
    return Status::OK();
  }
};

Status TimestampOutOfRange(const Type& type);

template <>
class ColumnWriter<EpochTime> : public ColumnWriter<int64_t> {
 public:
  Status Put(int64_t row, EpochTime time) {
    int64_t ticks = 0;
    // Two calls, so that each divides by a constant.
    const bool fits = TicksPerSecond(type().precision) == kNanosPerSecond
                          ? time.ToTicks(kNanosPerSecond, &ticks)
                          : time.ToTicks(TicksPerSecond(0), &ticks);
    return fits ? ColumnWriter<int64_t>::Put(row, ticks) : TimestampOutOfRange(type());
  }
};

template <>
class ColumnWriter<std::string_view> : public ColumnBuffers {
 public:
  Status Start(const Selection& rows, const Type& type);
  Result<ArrayPtr> Finish();

  Status Put(int64_t row, std::string_view text) {
    if (text.size() > capacity_ - size_) ARROW_RETURN_NOT_OK(Grow(text.size()));
    CopyBytes(text, data_ + size_);
    size_ += text.size();
    reinterpret_cast<int32_t*>(values())[row + 1] = static_cast<int32_t>(size_);
    return Status::OK();
  }
  Status PutNull(int64_t row) {
    SetNull(row);
    return Put(row, {});
  }

 private:
  /// Short texts, such as partition values, take less time to copy than to call memcpy.
  static void CopyBytes(std::string_view text, char* out) {
    const size_t size = text.size();
    if (size > 16) {
      std::memcpy(out, text.data(), size);
    } else if (size >= 8) {
      std::memcpy(out, text.data(), 8);
      std::memcpy(out + size - 8, text.data() + size - 8, 8);
    } else if (size >= 4) {
      std::memcpy(out, text.data(), 4);
      std::memcpy(out + size - 4, text.data() + size - 4, 4);
    } else if (size > 0) {
      out[0] = text[0];
      out[size / 2] = text[size / 2];
      out[size - 1] = text[size - 1];
    }
  }

  Status Grow(size_t extra);

  std::shared_ptr<arrow::ResizableBuffer> bytes_;
  char* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

/// A NestedWriter builds a column of any type from parts of others.
class NestedWriter : public ColumnBuffers {
 public:
  Status Start(const Selection& rows, const Type& type);
  Result<ArrayPtr> Finish() { return builder_->Finish(); }

  Status Put(int64_t row, Cell value);
  /// Writes the elements of an array, the fields of a row, or the keys and values of a map in turn.
  Status Put(int64_t row, std::span<const Cell> parts);
  Status Put(int64_t row, std::span<const Texts::value_type> parts);
  Status PutNull(int64_t /*row*/) { return builder_->AppendNull(); }

 private:
  template <typename Part>
  Status PutParts(std::span<const Part> parts);

  std::unique_ptr<arrow::ArrayBuilder> builder_;
};

template <>
class ColumnWriter<Cell> : public NestedWriter {};
template <typename Part>
class ColumnWriter<std::span<const Part>> : public NestedWriter {};

}  // namespace inlet
