#include "functions/kernel.h"

#include <arrow/api.h>
#include <arrow/compute/api.h>
#include <arrow/compute/initialize.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <utility>

namespace inlet {
namespace {

Result<Selection> NoRows(int64_t length) {
  ARROW_ASSIGN_OR_RAISE(auto bits, arrow::AllocateEmptyBitmap(length));
  return Selection{length, std::move(bits)};
}

}  // namespace

Result<Selection> Selection::Where(const uint8_t* bitmap, int64_t offset, bool is_set) const {
  if (bitmap == nullptr) return is_set ? *this : NoRows(length);
  namespace ops = arrow::internal;
  arrow::MemoryPool* pool = arrow::default_memory_pool();
  Selection result = {.length = length};
  if (bits) {
    const auto combine = is_set
                             ? ops::BitmapAnd(pool, bits->data(), 0, bitmap, offset, length, 0)
                             : ops::BitmapAndNot(pool, bits->data(), 0, bitmap, offset, length, 0);
    ARROW_ASSIGN_OR_RAISE(result.bits, combine);
  } else {
    ARROW_ASSIGN_OR_RAISE(result.bits, is_set ? ops::CopyBitmap(pool, bitmap, offset, length)
                                              : ops::InvertBitmap(pool, bitmap, offset, length));
  }
  return result;
}

Result<Selection> Selection::WhereValid(const arrow::Array& values, bool is_valid) const {
  if (values.null_count() == 0) return Where(nullptr, 0, is_valid);
  if (values.null_count() == values.length()) return Where(nullptr, 0, !is_valid);
  return Where(values.null_bitmap_data(), values.offset(), is_valid);
}

Result<Selection> Selection::WhereEqual(const ArrayPtr& condition, bool value) const {
  const auto& booleans = static_cast<const arrow::BooleanArray&>(*condition);
  ARROW_ASSIGN_OR_RAISE(const Selection valid, WhereValid(booleans));
  if (booleans.length() == 1) return valid.Where(nullptr, 0, booleans.Value(0) == value);
  return valid.Where(booleans.values()->data(), booleans.offset(), value);
}

Result<Selection> Selection::Without(const Selection& other) const {
  return Where(other.bits ? other.bits->data() : nullptr, 0, /*is_set=*/false);
}

Result<ArrayPtr> Broadcast(const ArrayPtr& values, int64_t length) {
  if (values->length() == length) return values;
  if (values->IsNull(0)) return arrow::MakeArrayOfNull(values->type(), length);
  if (!arrow::is_nested(values->type_id())) {
    ARROW_ASSIGN_OR_RAISE(const auto scalar, values->GetScalar(0));
    return arrow::MakeArrayFromScalar(*scalar, length);
  }
  return arrow::Concatenate(arrow::ArrayVector(length, values));
}

Result<ArrayPtr> KeepSelected(const ArrayPtr& values, const Selection& rows) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr column, Broadcast(values, rows.length));
  if (!rows.bits || column->null_count() == rows.length) return column;
  ARROW_ASSIGN_OR_RAISE(const Selection valid, rows.WhereValid(*column));
  const auto data = column->data()->Copy();
  ARROW_ASSIGN_OR_RAISE(data->buffers[0], arrow::AllocateEmptyBitmap(data->offset + rows.length));
  arrow::internal::CopyBitmap(valid.bits->data(), 0, rows.length, data->buffers[0]->mutable_data(),
                              data->offset);
  data->null_count = arrow::kUnknownNullCount;
  return arrow::MakeArray(data);
}

Result<ArrayPtr> CallArrow(const std::string& function, const std::vector<ArrayPtr>& values,
                           const arrow::compute::FunctionOptions* options) {
  static const Status initialized = arrow::compute::Initialize();
  ARROW_RETURN_NOT_OK(initialized);
  int64_t length = 0;
  for (const ArrayPtr& value : values) length = std::max(length, value->length());
  std::vector<arrow::Datum> arguments;
  for (const ArrayPtr& value : values) {
    if (value->length() == length || arrow::is_nested(value->type_id())) {
      ARROW_ASSIGN_OR_RAISE(arguments.emplace_back(), Broadcast(value, length));
    } else {
      ARROW_ASSIGN_OR_RAISE(arguments.emplace_back(), value->GetScalar(0));
    }
  }
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum result,
                        arrow::compute::CallFunction(function, arguments, options));
  return result.make_array();
}

Kernel ArrowKernel(std::string function) {
  return [function = std::move(function)](const Operands& operands) {
    return CallArrow(function, operands.values);
  };
}

}  // namespace inlet
