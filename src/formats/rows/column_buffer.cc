#include "formats/rows/column_buffer.h"

#include <arrow/api.h>
#include <arrow/util/bitmap_builders.h>

#include <algorithm>
#include <limits>
#include <new>
#include <utility>

namespace inlet {

void ByteBuffer::Grow(int64_t more) {
  const int64_t capacity = std::max({size_ + more, 2 * capacity_, expected_size_, int64_t{64}});
  if (!buffer_) buffer_ = arrow::AllocateResizableBuffer(0).ValueOrDie();
  if (!buffer_->Resize(capacity).ok()) throw std::bad_alloc();
  data_ = buffer_->mutable_data_as<char>();
  capacity_ = capacity;
}

std::shared_ptr<arrow::Buffer> ByteBuffer::Finish() {
  if (!buffer_) Grow(0);
  auto bytes = arrow::SliceBuffer(std::move(buffer_), 0, size_);
  expected_size_ = size_ + size_ / 8;
  data_ = nullptr;
  size_ = capacity_ = 0;
  return bytes;
}

ColumnBuffer::ColumnBuffer(Type type, std::string path)
    : type_(std::move(type)), path_(std::move(path)), arrow_type_(ToArrow(type_)) {
  for (const Field& field : type_.fields) {
    if (type_.id != TypeId::kRow) {
      children_.emplace_back(field.type, path_ + "[]");
    } else {
      children_.emplace_back(field.type, path_.empty() ? field.name : path_ + "." + field.name);
    }
  }
  if (type_.id == TypeId::kMultiset) children_.emplace_back(Type::Of(TypeId::kInt), path_ + "[]");
  width_ = type_.id == TypeId::kBoolean ? 1 : std::max(arrow_type_->byte_width(), 0);
  has_offsets_ = width_ == 0 && type_.id != TypeId::kRow && type_.id != TypeId::kNull;
  StartOffsets();
}

void ColumnBuffer::StartOffsets() {
  const uint32_t zero = 0;
  if (has_offsets_) offsets_.Append(&zero, sizeof zero);
}

void ColumnBuffer::AppendNull() {
  nulls_.push_back(static_cast<uint32_t>(length_));
  if (has_offsets_) return AppendOffset(OffsetAt(length_));
  static constexpr char kZeros[16] = {};
  values_.Append(kZeros, width_);
  CloseRow();
}

int64_t ColumnBuffer::OffsetAt(int64_t index) const {
  uint32_t offset = 0;
  std::memcpy(&offset, offsets_.data() + index * sizeof offset, sizeof offset);
  return offset;
}

std::string_view ColumnBuffer::BytesAt(int64_t index) const {
  return {values_.data() + OffsetAt(index), values_.data() + OffsetAt(index + 1)};
}

void ColumnBuffer::Truncate(int64_t length) {
  length_ = length;
  while (!nulls_.empty() && nulls_.back() >= length) nulls_.pop_back();
  const int64_t inner_length = has_offsets_ ? OffsetAt(length) : length;
  if (has_offsets_) offsets_.Truncate((length + 1) * int64_t{sizeof(uint32_t)});
  if (!type_.is_nested()) values_.Truncate(has_offsets_ ? inner_length : length * width_);
  for (ColumnBuffer& child : children_) child.Truncate(inner_length);
}

void ColumnBuffer::AppendCopy(const ColumnBuffer& source, int64_t index) {
  if (std::ranges::binary_search(source.nulls_, index)) return AppendNull();
  if (type_.is_nested()) {
    const int64_t begin = has_offsets_ ? source.OffsetAt(index) : index;
    const int64_t end = has_offsets_ ? source.OffsetAt(index + 1) : index + 1;
    for (size_t child = 0; child < children_.size(); ++child) {
      for (int64_t i = begin; i < end; ++i) children_[child].AppendCopy(source.children_[child], i);
    }
    return has_offsets_ ? CloseCollection() : CloseRow();
  }
  if (has_offsets_) return AppendBytes(source.BytesAt(index));
  AppendFixed(source.values_.data() + index * width_);
}

void ColumnBuffer::KeepOnly(int64_t first, std::span<const size_t> indexes) {
  ColumnBuffer kept(type_, path_);
  for (const size_t index : indexes) kept.AppendCopy(*this, first + static_cast<int64_t>(index));
  Truncate(first);
  for (int64_t index = 0; index < kept.length_; ++index) AppendCopy(kept, index);
}

Result<std::shared_ptr<arrow::Buffer>> ColumnBuffer::FinishValidity() const {
  if (nulls_.empty() || type_.id == TypeId::kNull) return nullptr;
  ARROW_ASSIGN_OR_RAISE(auto bitmap, arrow::AllocateBitmap(length_));
  std::memset(bitmap->mutable_data(), 0xFF, bitmap->size());
  for (const uint32_t index : nulls_) arrow::bit_util::ClearBit(bitmap->mutable_data(), index);
  return bitmap;
}

Status ColumnBuffer::FinishValues(arrow::ArrayData* data) {
  if (has_offsets_) data->buffers.push_back(offsets_.Finish());
  if (type_.id == TypeId::kBoolean) {
    const auto bytes = values_.Finish();
    ARROW_ASSIGN_OR_RAISE(data->buffers.emplace_back(),
                          arrow::internal::BytesToBits(bytes->span_as<uint8_t>()));
  } else if (!type_.is_nested() && type_.id != TypeId::kNull) {
    data->buffers.push_back(values_.Finish());
  }
  for (ColumnBuffer& child : children_) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr array, child.Finish());
    data->child_data.push_back(array->data());
  }
  if (arrow_type_->id() == arrow::Type::MAP) {
    data->child_data = {arrow::ArrayData::Make(arrow_type_->field(0)->type(),
                                               data->child_data[0]->length, {nullptr},
                                               data->child_data, 0)};
  }
  return Status::OK();
}

Result<ArrayPtr> ColumnBuffer::Finish() {
  if (std::max(length_, has_offsets_ ? values_.size() : 0) > std::numeric_limits<int32_t>::max()) {
    return Status::CapacityError("one batch of column '", path_, "' holds more than 2 GB");
  }
  ARROW_ASSIGN_OR_RAISE(auto validity, FinishValidity());
  const auto data = arrow::ArrayData::Make(arrow_type_, length_, {validity}, std::ssize(nulls_));
  ARROW_RETURN_NOT_OK(FinishValues(data.get()));
  length_ = 0;
  nulls_.clear();
  StartOffsets();
  return arrow::MakeArray(data);
}

}  // namespace inlet
