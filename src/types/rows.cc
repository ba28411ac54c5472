#include "types/rows.h"

#include <arrow/api.h>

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

std::span<const RowKind> RowKindsOf(const arrow::RecordBatch& changes) {
  return {changes.column_data().back()->GetValues<RowKind>(1),
          static_cast<size_t>(changes.num_rows())};
}

const RowKind* FindRowKinds(const arrow::RecordBatch& rows) {
  const ArrayPtr column = rows.GetColumnByName(std::string(kRowKindColumn));
  return column ? column->data()->GetValues<RowKind>(1) : nullptr;
}

}  // namespace inlet
