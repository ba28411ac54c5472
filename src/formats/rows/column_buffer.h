#pragma once

#include <arrow/buffer.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "types/batch.h"
#include "types/type.h"

namespace inlet {

/// A ByteBuffer grows in Arrow's pool. Like std::vector, it throws if memory runs out.
class ByteBuffer {
 public:
  void Append(const void* bytes, int64_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      Grow(count);
    if (count > 0) std::memcpy(data_ + size_, bytes, count);
    size_ += count;
  }
  /// AppendPadded may read this many bytes past its input, so that a short copy has a fixed size.
  static constexpr int64_t kPadding = 32;
  void AppendPadded(const char* bytes, int64_t count) {
    if (count > kPadding || kPadding > capacity_ - size_) [[unlikely]]
      return Append(bytes, count);
    std::memcpy(data_ + size_, bytes, kPadding);
    size_ += count;
  }
  void Truncate(int64_t size) { size_ = size; }

  int64_t size() const { return size_; }
  const char* data() const { return data_; }
  /// Hands over the bytes and starts again, expecting as many.
  std::shared_ptr<arrow::Buffer> Finish();

 private:
  void Grow(int64_t more);

  std::unique_ptr<arrow::ResizableBuffer> buffer_;
  char* data_ = nullptr;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
  int64_t expected_size_ = 0;
};

/// A ColumnBuffer is one column under construction. Unlike Arrow's builders it can take values
/// back, which is how a record that turns out bad leaves no trace, and a value that is not null
/// costs one store.
class ColumnBuffer {
 public:
  /// `path` names the column in errors.
  ColumnBuffer(Type type, std::string path);

  const Type& type() const { return type_; }
  const std::string& path() const { return path_; }
  int64_t length() const { return length_; }
  bool last_is_null() const { return !nulls_.empty() && nulls_.back() + 1 == length_; }
  /// Returns a ROW's fields, an ARRAY's elements, or a MAP's or MULTISET's keys and values.
  std::vector<ColumnBuffer>& children() { return children_; }

  /// T is the C type of the Arrow form: bool for BOOLEAN, Int128 for DECIMAL.
  template <typename T>
  void Append(T value) {
    values_.Append(&value, sizeof value);
    ++length_;
  }
  /// Copies one value of the Arrow form.
  void AppendFixed(const char* value) {
    values_.Append(value, width_);
    ++length_;
  }
  void AppendBytes(std::string_view bytes) {
    values_.Append(bytes.data(), std::ssize(bytes));
    AppendOffset(values_.size());
  }
  /// Appends bytes after which ByteBuffer::kPadding more may be read.
  void AppendPaddedBytes(std::string_view bytes) {
    values_.AppendPadded(bytes.data(), std::ssize(bytes));
    AppendOffset(values_.size());
  }
  /// Appends an integer of the column's width, or returns false if the value does not fit.
  bool AppendInteger(int64_t value) {
    if (width_ == 8) return AppendIfInRange<int64_t>(value);
    if (width_ == 4) return AppendIfInRange<int32_t>(value);
    return width_ == 2 ? AppendIfInRange<int16_t>(value) : AppendIfInRange<int8_t>(value);
  }
  void AppendNull();
  /// Appends a value of another column of the same type.
  void AppendCopy(const ColumnBuffer& source, int64_t index);
  /// Ends an ARRAY or MAP, which holds what was appended to the children since the last one.
  void CloseCollection() { AppendOffset(children_[0].length_); }
  /// Ends a ROW. Fields that were given no value are NULL.
  void CloseRow() {
    for (ColumnBuffer& field : children_) {
      if (field.length_ == length_) field.AppendNull();
    }
    ++length_;
  }

  /// Returns the string at an index.
  std::string_view BytesAt(int64_t index) const;
  /// Keeps the first `length` values, and drops whatever was appended after them.
  void Truncate(int64_t length);
  /// Replaces the values from `first` on by some of them, whose indexes count from there.
  void KeepOnly(int64_t first, std::span<const size_t> indexes);
  /// Hands over the values and starts again.
  Result<ArrayPtr> Finish();

 private:
  template <typename T>
  bool AppendIfInRange(int64_t value) {
    if (std::in_range<T>(value)) Append(static_cast<T>(value));
    return std::in_range<T>(value);
  }
  void AppendOffset(int64_t end) {
    const auto offset = static_cast<uint32_t>(end);
    offsets_.Append(&offset, sizeof offset);
    ++length_;
  }
  int64_t OffsetAt(int64_t index) const;
  void StartOffsets();
  Result<std::shared_ptr<arrow::Buffer>> FinishValidity() const;
  Status FinishValues(arrow::ArrayData* data);

  Type type_;
  std::string path_;
  std::shared_ptr<arrow::DataType> arrow_type_;
  /// The width is the bytes of one value, or 0 if that varies.
  int width_ = 0;
  bool has_offsets_ = false;
  int64_t length_ = 0;
  ByteBuffer values_;
  ByteBuffer offsets_;
  /// These are the indexes of the nulls, ascending.
  std::vector<uint32_t> nulls_;
  std::vector<ColumnBuffer> children_;
};

}  // namespace inlet
