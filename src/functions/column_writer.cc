#include "functions/column_writer.h"

#include <arrow/api.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace inlet {
namespace {

bool IsNull(Cell part) { return part.is_null(); }
bool IsNull(const Texts::value_type& part) { return !part; }

Status AppendPart(Cell part, arrow::ArrayBuilder* builder) {
  if (part.is_null()) return builder->AppendNull();
  return builder->AppendArraySlice(part.array(), part.index(), 1);
}

Status AppendPart(const Texts::value_type& part, arrow::ArrayBuilder* builder) {
  return part ? static_cast<arrow::StringBuilder*>(builder)->Append(*part) : builder->AppendNull();
}

}  // namespace

Status ColumnBuffers::Start(const Selection& rows, const Type& type, int value_bits) {
  type_ = &type;
  length_ = rows.length;
  ARROW_ASSIGN_OR_RAISE(buffers_.emplace_back(), arrow::AllocateEmptyBitmap(length_));
  valid_ = buffers_.back()->mutable_data();
  if (rows.bits) {
    arrow::internal::CopyBitmap(rows.bits->data(), 0, length_, valid_, 0);
  } else {
    arrow::bit_util::SetBitsTo(valid_, 0, length_, true);
  }
  // Strings have one more offset than rows.
  ARROW_ASSIGN_OR_RAISE(buffers_.emplace_back(),
                        arrow::AllocateEmptyBitmap((length_ + 1) * value_bits));
  values_ = buffers_.back()->mutable_data();
  return Status::OK();
}

Result<ArrayPtr> ColumnBuffers::Finish(std::shared_ptr<arrow::Buffer> bytes) {
  const int64_t nulls = length_ - arrow::internal::CountSetBits(valid_, 0, length_);
  if (bytes) buffers_.push_back(std::move(bytes));
  return arrow::MakeArray(
      arrow::ArrayData::Make(ToArrow(*type_), length_, std::move(buffers_), nulls));
}

Status TimestampOutOfRange(const Type& type) {
  return Error("the time is outside the range of {}; above precision 6, that is 1677 to 2262",
               type.WithNullable(true).ToString());
}

Status ColumnWriter<std::string_view>::Start(const Selection& rows, const Type& type) {
  ARROW_RETURN_NOT_OK(ColumnBuffers::Start(rows, type, 8 * sizeof(int32_t)));
  ARROW_ASSIGN_OR_RAISE(bytes_, arrow::AllocateResizableBuffer(0));
  constexpr size_t kUsualSize = 12;
  return Grow(rows.length * kUsualSize);
}

Status ColumnWriter<std::string_view>::Grow(size_t extra) {
  constexpr size_t kMaxSize = std::numeric_limits<int32_t>::max();
  if (size_ + extra > kMaxSize) return Error("the strings of one batch of rows exceed 2 GB");
  capacity_ = std::min(std::max(size_ + extra, 2 * capacity_), kMaxSize);
  ARROW_RETURN_NOT_OK(bytes_->Resize(static_cast<int64_t>(capacity_)));
  data_ = bytes_->mutable_data_as<char>();
  return Status::OK();
}

Result<ArrayPtr> ColumnWriter<std::string_view>::Finish() {
  ARROW_RETURN_NOT_OK(bytes_->Resize(static_cast<int64_t>(size_), /*shrink_to_fit=*/false));
  return ColumnBuffers::Finish(std::move(bytes_));
}

Status NestedWriter::Start(const Selection& rows, const Type& type) {
  ARROW_ASSIGN_OR_RAISE(builder_, arrow::MakeBuilder(ToArrow(type)));
  return ColumnBuffers::Start(rows, type, 0);
}

template <typename Part>
Status NestedWriter::PutParts(std::span<const Part> parts) {
  if (type().id == TypeId::kArray) {
    auto& lists = static_cast<arrow::ListBuilder&>(*builder_);
    ARROW_RETURN_NOT_OK(lists.Append());
    for (const Part& part : parts) ARROW_RETURN_NOT_OK(AppendPart(part, lists.value_builder()));
  } else if (type().id == TypeId::kRow) {
    auto& rows = static_cast<arrow::StructBuilder&>(*builder_);
    ARROW_RETURN_NOT_OK(rows.Append());
    for (int i = 0; i < rows.num_fields(); ++i) {
      ARROW_RETURN_NOT_OK(AppendPart(parts[i], rows.field_builder(i)));
    }
  } else {
    auto& maps = static_cast<arrow::MapBuilder&>(*builder_);
    ARROW_RETURN_NOT_OK(maps.Append());
    for (size_t i = 0; i < parts.size(); i += 2) {
      if (IsNull(parts[i])) return Error("the key of a map cannot be NULL; use COALESCE");
      ARROW_RETURN_NOT_OK(AppendPart(parts[i], maps.key_builder()));
      ARROW_RETURN_NOT_OK(AppendPart(parts[i + 1], maps.item_builder()));
    }
  }
  return Status::OK();
}

Status NestedWriter::Put(int64_t /*row*/, Cell value) { return AppendPart(value, builder_.get()); }

Status NestedWriter::Put(int64_t /*row*/, std::span<const Cell> parts) { return PutParts(parts); }

Status NestedWriter::Put(int64_t /*row*/, std::span<const Texts::value_type> parts) {
  return PutParts(parts);
}

}  // namespace inlet
