#include "formats/rows/row_encoder.h"

#include <arrow/api.h>

namespace inlet {

Result<ArrayPtr> RowEncoder::Encode(const arrow::RecordBatch& batch) {
  const arrow::ArrayVector& columns = batch.columns();
  arrow::BinaryBuilder messages;
  std::string message;
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    message.clear();
    ARROW_RETURN_NOT_OK(AppendRow(columns, row, &message));
    ARROW_RETURN_NOT_OK(IsNullMessage(columns, row) ? messages.AppendNull()
                                                    : messages.Append(message));
  }
  return messages.Finish();
}

bool RowEncoder::IsNullMessage(const arrow::ArrayVector&, int64_t) const { return false; }

int64_t IntegerAt(const arrow::Array& array, int64_t row) {
  switch (array.type_id()) {
    case arrow::Type::INT8:
      return ValueAt<int8_t>(array, row);
    case arrow::Type::INT16:
      return ValueAt<int16_t>(array, row);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::TIME32:
      return ValueAt<int32_t>(array, row);
    default:
      return ValueAt<int64_t>(array, row);
  }
}

const arrow::Array& ChildArray(const arrow::Array& array, int index) {
  if (array.type_id() == arrow::Type::STRUCT) {
    return *static_cast<const arrow::StructArray&>(array).field(index);
  }
  const arrow::Array& elements = *static_cast<const arrow::ListArray&>(array).values();
  return array.type_id() == arrow::Type::MAP ? ChildArray(elements, index) : elements;
}

const Type& ChildType(const Type& type, int index) {
  static const Type count_type = Type::Of(TypeId::kInt);
  return type.id == TypeId::kMultiset && index == 1 ? count_type : type.fields[index].type;
}

}  // namespace inlet
