#include "operators/reduction.h"

#include <arrow/api.h>
#include <arrow/compute/api.h>

#include "operators/row_keys.h"

namespace inlet {
namespace {

Result<ArrayPtr> GatherArrays(const Type& type, const ArrayPtr& values, const RowLists& lists) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr elements, TakeValues(values, lists.rows));
  // A null offset makes a null list.
  arrow::Int32Builder offsets;
  int64_t begin = 0;
  for (const int64_t end : lists.ends) {
    ARROW_RETURN_NOT_OK(end == begin ? offsets.AppendNull()
                                     : offsets.Append(static_cast<int32_t>(begin)));
    begin = end;
  }
  ARROW_RETURN_NOT_OK(offsets.Append(static_cast<int32_t>(begin)));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr bounds, offsets.Finish());
  return arrow::ListArray::FromArrays(ToArrow(type), *bounds, *elements);
}

Result<ArrayPtr> GatherMultisets(const Type& type, const ArrayPtr& values, const RowLists& lists) {
  RowKeys keys;
  ARROW_ASSIGN_OR_RAISE(const RowNumbers ids, keys.Add({values}, values->length()));
  RowNumbers latest_entry(keys.size(), kNoRow);
  RowNumbers entries;
  std::vector<int32_t> counts;
  std::vector<int32_t> offsets = {0};
  int64_t at = 0;
  for (const int64_t end : lists.ends) {
    for (; at < end; ++at) {
      int64_t& entry = latest_entry[ids[lists.rows[at]]];
      if (entry < offsets.back()) {
        entry = std::ssize(entries);
        entries.push_back(lists.rows[at]);
        counts.push_back(0);
      }
      ++counts[entry];
    }
    offsets.push_back(static_cast<int32_t>(entries.size()));
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr elements, TakeValues(values, entries));
  const auto count_array = std::make_shared<arrow::Int32Array>(
      elements->length(), arrow::Buffer::FromVector(std::move(counts)));
  return std::make_shared<arrow::MapArray>(ToArrow(type), std::ssize(lists.ends),
                                           arrow::Buffer::FromVector(std::move(offsets)), elements,
                                           count_array);
}

}  // namespace

std::vector<bool> CountedRows(const AggregateCall& call, const arrow::RecordBatch& batch) {
  const ArrayPtr values = batch.column(call.argument);
  const auto filter =
      call.filter ? std::static_pointer_cast<arrow::BooleanArray>(batch.column(*call.filter))
                  : nullptr;
  std::vector<bool> counted(batch.num_rows());
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    counted[row] = (call.keeps_nulls || values->IsValid(row)) &&
                   (!filter || (filter->IsValid(row) && filter->Value(row)));
  }
  return counted;
}

Result<ArrayPtr> WidenAddends(const ArrayPtr& values) {
  if (values->type_id() != arrow::Type::DECIMAL128) return values;
  const int scale = static_cast<const arrow::DecimalType&>(*values->type()).scale();
  return arrow::compute::Cast(*values,
                              arrow::decimal256(arrow::Decimal256Type::kMaxPrecision, scale));
}

Result<ArrayPtr> NarrowSums(const ArrayPtr& sums, const Type& type) {
  if (type.id != TypeId::kDecimal) return sums;
  const auto& wide = static_cast<const arrow::Decimal256Array&>(*sums);
  RowNumbers fitting(wide.length(), kNoRow);
  for (int64_t row = 0; row < wide.length(); ++row) {
    if (arrow::Decimal256(wide.GetValue(row)).FitsInPrecision(type.precision)) fitting[row] = row;
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr kept, TakeValues(sums, fitting));
  return arrow::compute::Cast(*kept, ToArrow(type));
}

Result<ArrayPtr> GatherCollections(const AggregateCall& call, const ArrayPtr& values,
                                   const RowLists& lists) {
  if (std::ssize(lists.rows) > arrow::kListMaximumElements) {
    return Error("an aggregate's collections hold more than {} elements together",
                 arrow::kListMaximumElements);
  }
  return call.reduction == Reduction::kList ? GatherArrays(call.type, values, lists)
                                            : GatherMultisets(call.type, values, lists);
}

}  // namespace inlet
