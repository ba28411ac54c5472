#include "types/take.h"

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include <algorithm>

namespace inlet {
namespace {

using arrow::compute::TakeOptions;

template <typename Index>
Result<arrow::Datum> TakeUnchecked(const arrow::Datum& values, std::span<const Index> indices) {
  const typename arrow::CTypeTraits<Index>::ArrayType array(
      std::ssize(indices), arrow::Buffer::Wrap(indices.data(), indices.size()));
  return arrow::compute::Take(values, array, TakeOptions::NoBoundsCheck());
}

Result<arrow::Datum> TakeOrNull(const arrow::Datum& values, std::span<const int64_t> indices) {
  arrow::Int64Builder builder;
  ARROW_RETURN_NOT_OK(builder.Reserve(std::ssize(indices)));
  for (const int64_t index : indices) {
    index < 0 ? builder.UnsafeAppendNull() : builder.UnsafeAppend(index);
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr array, builder.Finish());
  return arrow::compute::Take(values, array);
}

}  // namespace

Result<BatchPtr> TakeRows(const arrow::RecordBatch& batch, std::span<const int32_t> indices) {
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum taken, TakeUnchecked(arrow::Datum(batch), indices));
  return taken.record_batch();
}

Result<BatchPtr> TakeRows(const arrow::RecordBatch& batch, std::span<const uint32_t> indices) {
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum taken, TakeUnchecked(arrow::Datum(batch), indices));
  return taken.record_batch();
}

Result<ArrayPtr> TakeValues(const arrow::Array& values, std::span<const int32_t> indices) {
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum taken, TakeUnchecked(values, indices));
  return taken.make_array();
}

Result<BatchPtr> TakeRows(const arrow::RecordBatch& batch, std::span<const int64_t> indices) {
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum taken, TakeOrNull(arrow::Datum(batch), indices));
  return taken.record_batch();
}

Result<ArrayPtr> TakeValues(const arrow::Array& values, std::span<const int64_t> indices) {
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum taken, TakeOrNull(values, indices));
  return taken.make_array();
}

Result<BatchPtr> SelectRows(const BatchPtr& batch, std::span<const int32_t> selection) {
  if (std::ssize(selection) == batch->num_rows()) return batch;
  if (selection.empty()) return batch->Slice(0, 0);
  return TakeRows(*batch, selection);
}

Result<BatchPtr> FilterRows(const arrow::RecordBatch& batch, const arrow::BooleanArray& mask) {
  const int64_t count = mask.true_count();
  if (count == batch.num_rows() || count == 0 || batch.num_columns() == 0) {
    return batch.Slice(0, count);
  }
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum kept, arrow::compute::Filter(arrow::Datum(batch), mask));
  return kept.record_batch();
}

Result<BatchPtr> FilterRows(const arrow::RecordBatch& batch, std::span<const uint8_t> mask) {
  if (std::ranges::find(mask, 0) == mask.end()) return batch.Slice(0);
  arrow::BooleanBuilder builder;
  ARROW_RETURN_NOT_OK(builder.AppendValues(mask.data(), std::ssize(mask)));
  std::shared_ptr<arrow::BooleanArray> bits;
  ARROW_RETURN_NOT_OK(builder.Finish(&bits));
  return FilterRows(batch, *bits);
}

}  // namespace inlet
