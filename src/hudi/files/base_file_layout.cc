#include "hudi/files/base_file_layout.h"

#include <arrow/type.h>

#include "formats/rows/row_encoder.h"
#include "hudi/files/avro_mapping.h"

namespace inlet::hudi {
namespace {

using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;
using parquet::schema::PrimitiveNode;
using Annotation = parquet::LogicalType;
using Physical = parquet::Type;

Result<NodePtr> ToLeaf(const std::string& name, Repetition::type repetition, const Type& type,
                       const AvroType& avro) {
  const auto leaf = [&](Physical::type physical,
                        const std::shared_ptr<const Annotation>& annotation = Annotation::None()) {
    const bool is_fixed = avro.kind == AvroType::Kind::kFixed;
    return PrimitiveNode::Make(name, repetition, annotation,
                               is_fixed ? Physical::FIXED_LEN_BYTE_ARRAY : physical,
                               is_fixed ? static_cast<int>(avro.fixed_size) : -1);
  };
  switch (type.id) {
    case TypeId::kBoolean:
      return leaf(Physical::BOOLEAN);
    case TypeId::kInt:
      return leaf(Physical::INT32);
    case TypeId::kBigInt:
      return leaf(Physical::INT64);
    case TypeId::kFloat:
      return leaf(Physical::FLOAT);
    case TypeId::kDouble:
      return leaf(Physical::DOUBLE);
    case TypeId::kDecimal:
      if (avro.fixed_size > arrow::Decimal128Type::kByteWidth) break;
      return leaf(Physical::BYTE_ARRAY, Annotation::Decimal(type.precision, type.scale));
    case TypeId::kVarChar:
      return leaf(Physical::BYTE_ARRAY,
                  avro.kind == AvroType::Kind::kEnum ? Annotation::Enum() : Annotation::String());
    case TypeId::kVarBinary:
      return leaf(Physical::BYTE_ARRAY);
    case TypeId::kDate:
      return leaf(Physical::INT32, Annotation::Date());
    case TypeId::kTime:
      if (avro.ticks_per_second != 1'000) break;
      return leaf(Physical::INT32, Annotation::Time(true, Annotation::TimeUnit::MILLIS));
    default: {
      const auto unit = type.precision == 3   ? Annotation::TimeUnit::MILLIS
                        : type.precision == 6 ? Annotation::TimeUnit::MICROS
                                              : Annotation::TimeUnit::NANOS;
      // Hudi stores TIMESTAMP as Avro's instant, and TIMESTAMP_LTZ as its local time.
      return leaf(Physical::INT64, Annotation::Timestamp(type.id == TypeId::kTimestamp, unit,
                                                         /*is_from_converted_type=*/false,
                                                         /*force_set_converted_type=*/true));
    }
  }
  return Error("column '{}' is stored as an Avro {} that Inlet cannot write", name,
               avro.description);
}

Result<NodeVector> ToNodes(const Fields& fields, const AvroType& record, ListLayout lists);

Result<NodePtr> ToNode(const std::string& name, const Type& type, const AvroType& nullable_avro,
                       ListLayout lists, bool is_repeated = false) {
  const Repetition::type repetition = is_repeated     ? Repetition::REPEATED
                                      : type.nullable ? Repetition::OPTIONAL
                                                      : Repetition::REQUIRED;
  const AvroType& avro = WithoutNull(nullable_avro);
  if (!type.is_nested()) return ToLeaf(name, repetition, type, avro);
  if (type.id == TypeId::kRow) {
    ARROW_ASSIGN_OR_RAISE(const NodeVector fields, ToNodes(type.fields, avro, lists));
    return GroupNode::Make(name, repetition, fields);
  }
  if (type.id == TypeId::kArray) {
    const bool has_two = lists == ListLayout::kTwoLevels;
    ARROW_ASSIGN_OR_RAISE(NodePtr repeated,
                          ToNode(has_two ? "array" : "element", ChildType(type, 0),
                                 *avro.children[0], lists, has_two));
    if (!has_two) repeated = GroupNode::Make("list", Repetition::REPEATED, {repeated});
    return GroupNode::Make(name, repetition, {repeated}, Annotation::List());
  }
  const NodePtr key =
      PrimitiveNode::Make("key", Repetition::REQUIRED, Annotation::String(), Physical::BYTE_ARRAY);
  ARROW_ASSIGN_OR_RAISE(const NodePtr value,
                        ToNode("value", ChildType(type, 1), *avro.children[0], lists));
  // Without this mark Hudi takes the file's lists to have three levels, and rewrites them as NULL.
  const NodePtr entries = GroupNode::Make("key_value", Repetition::REPEATED, {key, value},
                                          parquet::ConvertedType::MAP_KEY_VALUE);
  return GroupNode::Make(name, repetition, {entries}, Annotation::Map());
}

Result<NodeVector> ToNodes(const Fields& fields, const AvroType& record, ListLayout lists) {
  NodeVector nodes;
  for (size_t i = 0; i < fields.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(nodes.emplace_back(),
                          ToNode(fields[i].name, fields[i].type, *record.children[i], lists));
  }
  return nodes;
}

}  // namespace

Result<std::shared_ptr<GroupNode>> ToBaseFileSchema(const TableSchema& schema, ListLayout lists) {
  ARROW_ASSIGN_OR_RAISE(const NodeVector nodes,
                        ToNodes(schema.stored_fields(), schema.stored_avro()->root(), lists));
  return std::static_pointer_cast<GroupNode>(
      GroupNode::Make("hoodie_record", Repetition::REQUIRED, nodes));
}

}  // namespace inlet::hudi
