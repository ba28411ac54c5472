#include "operators/rows.h"

#include <arrow/api.h>
#include <arrow/compute/api.h>

namespace inlet {

BatchPtr MakeBatch(int64_t rows, arrow::ArrayVector columns) {
  arrow::FieldVector fields;
  for (const ArrayPtr& column : columns) {
    fields.push_back(arrow::field(std::to_string(fields.size()), column->type()));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows, std::move(columns));
}

BatchPtr AppendColumns(const arrow::RecordBatch& batch, const arrow::ArrayVector& more) {
  arrow::ArrayVector columns = batch.columns();
  columns.insert(columns.end(), more.begin(), more.end());
  return MakeBatch(batch.num_rows(), std::move(columns));
}

arrow::ArrayVector ColumnsAt(const arrow::RecordBatch& batch, const std::vector<int>& positions) {
  arrow::ArrayVector columns;
  for (const int position : positions) columns.push_back(batch.column(position));
  return columns;
}

Result<ArrayPtr> ToArray(const RowNumbers& rows) {
  arrow::Int64Builder builder;
  ARROW_RETURN_NOT_OK(builder.Reserve(std::ssize(rows)));
  for (const int64_t row : rows) {
    row == kNoRow ? builder.UnsafeAppendNull() : builder.UnsafeAppend(row);
  }
  return builder.Finish();
}

Result<ArrayPtr> TakeValues(const ArrayPtr& values, const RowNumbers& rows) {
  ARROW_ASSIGN_OR_RAISE(const BatchPtr taken,
                        TakeRows(*MakeBatch(values->length(), {values}), rows));
  return taken->column(0);
}

Result<BatchPtr> TakeRows(const arrow::RecordBatch& batch, const RowNumbers& rows) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr indices, ToArray(rows));
  arrow::ArrayVector columns = batch.columns();
  for (ArrayPtr& column : columns) {
    ARROW_ASSIGN_OR_RAISE(column, arrow::compute::Take(*column, *indices));
  }
  return arrow::RecordBatch::Make(batch.schema(), indices->length(), std::move(columns));
}

Result<BatchPtr> FilterRows(const BatchPtr& batch, const ArrayPtr& mask) {
  const int64_t count = static_cast<const arrow::BooleanArray&>(*mask).true_count();
  if (count == batch->num_rows()) return batch;
  if (count == 0 || batch->num_columns() == 0) return batch->Slice(0, count);
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum filtered, arrow::compute::Filter(batch, mask));
  return filtered.record_batch();
}

Result<BatchPtr> ConcatenateRows(const std::vector<BatchPtr>& batches) {
  if (batches.size() == 1) return batches.front();
  int64_t rows = 0;
  for (const BatchPtr& batch : batches) rows += batch->num_rows();
  arrow::ArrayVector columns(batches.front()->num_columns());
  for (int position = 0; position < std::ssize(columns); ++position) {
    arrow::ArrayVector pieces;
    for (const BatchPtr& batch : batches) pieces.push_back(batch->column(position));
    ARROW_ASSIGN_OR_RAISE(columns[position], arrow::Concatenate(pieces));
  }
  return MakeBatch(rows, std::move(columns));
}

}  // namespace inlet
