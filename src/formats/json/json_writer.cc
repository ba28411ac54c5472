#include "formats/json/json_writer.h"

#include <arrow/array.h>

#include <cmath>

#include "formats/rows/row_encoder.h"
#include "types/json_tokens.h"

namespace inlet {
namespace {

bool NeedsQuotes(const arrow::Array& values, int64_t row, const Type& type) {
  if (type.id == TypeId::kFloat) return !std::isfinite(ValueAt<float>(values, row));
  if (type.id == TypeId::kDouble) return !std::isfinite(ValueAt<double>(values, row));
  return type.is_binary() || type.is_timestamp() || type.id == TypeId::kDate ||
         type.id == TypeId::kTime;
}

// A part that is not the first follows a comma.
void Separate(size_t start, std::string* out) {
  if (out->size() > start) out->push_back(',');
}

}  // namespace

void JsonWriter::AppendObject(const Fields& fields, const arrow::ArrayVector& columns, int64_t row,
                              std::string* out) const {
  out->push_back('{');
  const size_t start = out->size();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (omit_nulls_ && columns[i]->IsNull(row)) continue;
    Separate(start, out);
    AppendJsonString(fields[i].name, out);
    out->push_back(':');
    AppendValue(*columns[i], row, fields[i].type, out);
  }
  out->push_back('}');
}

void JsonWriter::AppendCollection(const arrow::Array& values, int64_t row, const Type& type,
                                  std::string* out) const {
  const bool is_map = type.id != TypeId::kArray;
  const int value_child = is_map ? 1 : 0;
  const arrow::Array& elements = ChildArray(values, value_child);
  out->push_back(is_map ? '{' : '[');
  const size_t start = out->size();
  for (const int32_t element : ElementsAt(values, row)) {
    Separate(start, out);
    if (is_map) {
      AppendJsonString(BytesAt(ChildArray(values, 0), element), out);
      out->push_back(':');
    }
    AppendValue(elements, element, ChildType(type, value_child), out);
  }
  out->push_back(is_map ? '}' : ']');
}

void JsonWriter::AppendValue(const arrow::Array& values, int64_t row, const Type& type,
                             std::string* out) const {
  if (values.IsNull(row)) {
    out->append("null");
  } else if (type.is_string()) {
    AppendJsonString(BytesAt(values, row), out);
  } else if (type.id == TypeId::kRow) {
    AppendObject(type.fields, static_cast<const arrow::StructArray&>(values).fields(), row, out);
  } else if (type.is_nested()) {
    AppendCollection(values, row, type, out);
  } else {
    const std::string_view quote = NeedsQuotes(values, row, type) ? "\"" : "";
    out->append(quote);
    PrintField(values, row, type, style_, out);
    out->append(quote);
  }
}

}  // namespace inlet
