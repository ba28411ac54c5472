#include "operators/keyed/row_buffer.h"

#include <arrow/api.h>

#include "types/key_encoder.h"
#include "types/key_values.h"

namespace inlet {

RowBuffer::RowBuffer(const Fields& columns, bool is_changelog) : is_changelog_(is_changelog) {
  Fields fields = columns;
  for (const Field& field : fields) types_.push_back(ToArrow(field.type));
  if (is_changelog) fields.push_back({std::string(kRowKindColumn), Type::Of(TypeId::kTinyInt)});
  schema_ = ToArrow(fields);
}

Result<BatchPtr> RowBuffer::Take() {
  const int64_t count = rows();
  ARROW_ASSIGN_OR_RAISE(arrow::ArrayVector columns, DecodeKeys(types_, bytes_));
  if (is_changelog_) {
    columns.push_back(
        std::make_shared<arrow::Int8Array>(count, arrow::Buffer::FromVector(std::move(kinds_))));
  }
  bytes_.clear();
  kinds_.clear();
  return arrow::RecordBatch::Make(schema_, count, std::move(columns));
}

std::string EncodeNulls(const Fields& columns) {
  std::string row;
  for (const Field& field : columns) {
    row.push_back(kLowNull);
    row.append(arrow::bit_util::BytesForBits(std::max(0, ToArrow(field.type)->bit_width())), 0);
  }
  return row;
}

}  // namespace inlet
