#include "connectors/datagen/nested_values.h"

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include <unordered_set>

#include "types/value_text.h"

namespace inlet::datagen {
namespace {

// Groups `length` items for each row. A map leaves out the entries whose key is NULL or repeated.
Result<ArrayPtr> Collect(const Type& type, const arrow::ArrayVector& parts, int64_t count,
                         int64_t length) {
  const bool is_map = type.id != TypeId::kArray;
  const Type& key_type = type.fields.front().type;
  arrow::Int32Builder offsets;
  arrow::Int64Builder kept;
  std::unordered_set<std::string> keys;
  ARROW_RETURN_NOT_OK(offsets.Append(0));
  for (int64_t row = 0; row < count; ++row, keys.clear()) {
    for (int64_t item = row * length; item < (row + 1) * length; ++item) {
      if (is_map &&
          (parts[0]->IsNull(item) ||
           !keys.insert(ValueText(*parts[0], item, key_type, {.hex_bytes = true})).second)) {
        continue;
      }
      ARROW_RETURN_NOT_OK(kept.Append(item));
    }
    ARROW_RETURN_NOT_OK(offsets.Append(static_cast<int32_t>(kept.length())));
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr bounds, offsets.Finish());
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr picks, kept.Finish());
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr first, arrow::compute::Take(*parts[0], *picks));
  if (!is_map) return arrow::ListArray::FromArrays(ToArrow(type), *bounds, *first);
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr second, arrow::compute::Take(*parts[1], *picks));
  return arrow::MapArray::FromArrays(ToArrow(type), bounds, first, second);
}

}  // namespace

Result<Generator> RandomRow(const FieldPath& field_path) {
  std::vector<Generator> fields;
  double bytes = 1;
  for (const Field& field : field_path.type.fields) {
    ARROW_ASSIGN_OR_RAISE(fields.emplace_back(),
                          MakeRandom(field_path.Child(field.name, field.type)));
    bytes += fields.back().value_bytes;
  }
  return Generator{.generate = [fields, type = ToArrow(field_path.type)](
                                   const Draw& draw, int64_t count) -> Result<ArrayPtr> {
                     arrow::ArrayVector children;
                     for (const Generator& field : fields) {
                       ARROW_ASSIGN_OR_RAISE(children.emplace_back(), field.generate(draw, count));
                     }
                     return std::make_shared<arrow::StructArray>(type, count, children);
                   },
                   .value_bytes = bytes};
}

Result<Generator> RandomCollection(const FieldPath& field_path) {
  const Type& type = field_path.type;
  ARROW_ASSIGN_OR_RAISE(const int64_t length,
                        GetInRange(field_path, kLength, 0, Type::kMaxLength, 3));
  std::vector<Generator> parts(1);
  ARROW_ASSIGN_OR_RAISE(parts[0],
                        MakeRandom(field_path.Child(type.id == TypeId::kMap ? "key" : "element",
                                                    type.fields.front().type)));
  if (type.id == TypeId::kMap) {
    ARROW_ASSIGN_OR_RAISE(parts.emplace_back(),
                          MakeRandom(field_path.Child("value", type.fields.back().type)));
  } else if (type.id == TypeId::kMultiset) {
    parts.push_back(RandomBetween(Type::Of(TypeId::kInt), 0, 10));
  }
  double bytes = 4;
  for (const Generator& part : parts) bytes += part.value_bytes * static_cast<double>(length);
  return Generator{.generate = [=](const Draw& draw, int64_t count) -> Result<ArrayPtr> {
                     arrow::ArrayVector items;
                     for (const Generator& part : parts) {
                       ARROW_ASSIGN_OR_RAISE(items.emplace_back(),
                                             part.generate(draw, count * length));
                     }
                     return Collect(type, items, count, length);
                   },
                   .value_bytes = bytes};
}

}  // namespace inlet::datagen
