#include "formats/parquet/parquet_schema.h"

#include <arrow/type.h>

#include "formats/rows/row_encoder.h"

namespace inlet {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;
using Physical = parquet::Type;

Result<NodePtr> ToNode(const std::string& name, const Type& type, const ParquetOptions& options,
                       Repetition::type repetition = Repetition::OPTIONAL);

Result<NodeVector> ToNodes(const Fields& fields, const ParquetOptions& options) {
  NodeVector nodes;
  for (const Field& field : fields) {
    ARROW_ASSIGN_OR_RAISE(nodes.emplace_back(), ToNode(field.name, field.type, options));
  }
  return nodes;
}

Result<NodePtr> ToGroup(const std::string& name, const Type& type, const ParquetOptions& options,
                        Repetition::type repetition) {
  if (type.id == TypeId::kRow) {
    ARROW_ASSIGN_OR_RAISE(const NodeVector fields, ToNodes(type.fields, options));
    return GroupNode::Make(name, repetition, fields);
  }
  if (type.id == TypeId::kArray) {
    ARROW_ASSIGN_OR_RAISE(const NodePtr element, ToNode("element", ChildType(type, 0), options));
    const NodePtr list = GroupNode::Make("list", Repetition::REPEATED, {element});
    return GroupNode::Make(name, repetition, {list}, LogicalType::List());
  }
  ARROW_ASSIGN_OR_RAISE(const NodePtr key,
                        ToNode("key", ChildType(type, 0), options, Repetition::REQUIRED));
  ARROW_ASSIGN_OR_RAISE(const NodePtr value, ToNode("value", ChildType(type, 1), options));
  const NodePtr entries = GroupNode::Make("key_value", Repetition::REPEATED, {key, value});
  return GroupNode::Make(name, repetition, {entries}, LogicalType::Map());
}

LogicalType::TimeUnit::unit ToUnit(int64_t ticks_per_second) {
  if (ticks_per_second == 1'000) return LogicalType::TimeUnit::MILLIS;
  return ticks_per_second == 1'000'000 ? LogicalType::TimeUnit::MICROS
                                       : LogicalType::TimeUnit::NANOS;
}

Result<NodePtr> ToNode(const std::string& name, const Type& type, const ParquetOptions& options,
                       Repetition::type repetition) {
  if (type.is_nested()) return ToGroup(name, type, options, repetition);
  const auto leaf = [&](Physical::type physical,
                        const std::shared_ptr<const LogicalType>& logical = LogicalType::None(),
                        int length = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, logical, physical, length);
  };
  switch (type.id) {
    case TypeId::kBoolean:
      return leaf(Physical::BOOLEAN);
    case TypeId::kTinyInt:
      return leaf(Physical::INT32, LogicalType::Int(8, /*is_signed=*/true));
    case TypeId::kSmallInt:
      return leaf(Physical::INT32, LogicalType::Int(16, /*is_signed=*/true));
    case TypeId::kInt:
      return leaf(Physical::INT32);
    case TypeId::kBigInt:
      return leaf(Physical::INT64);
    case TypeId::kFloat:
      return leaf(Physical::FLOAT);
    case TypeId::kDouble:
      return leaf(Physical::DOUBLE);
    case TypeId::kDecimal:
      return leaf(Physical::FIXED_LEN_BYTE_ARRAY, LogicalType::Decimal(type.precision, type.scale),
                  arrow::DecimalType::DecimalSize(type.precision));
    case TypeId::kChar:
    case TypeId::kVarChar:
      return leaf(Physical::BYTE_ARRAY, LogicalType::String());
    case TypeId::kBinary:
    case TypeId::kVarBinary:
      return leaf(Physical::BYTE_ARRAY);
    case TypeId::kDate:
      return leaf(Physical::INT32, LogicalType::Date());
    case TypeId::kTime:
      return leaf(Physical::INT32, LogicalType::Time(true, LogicalType::TimeUnit::MILLIS));
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      if (!options.int64_ticks_per_second) return leaf(Physical::INT96);
      return leaf(Physical::INT64, LogicalType::Timestamp(type.id == TypeId::kTimestampLtz,
                                                          ToUnit(*options.int64_ticks_per_second)));
    default:
      return Error("field '{}': Parquet cannot hold {}; cast it to another type", name,
                   type.ToString());
  }
}

}  // namespace

Result<std::shared_ptr<GroupNode>> ToParquetSchema(const Fields& fields,
                                                   const ParquetOptions& options) {
  if (fields.empty()) return Error("a Parquet table needs a column that is not a partition key");
  ARROW_ASSIGN_OR_RAISE(const NodeVector nodes, ToNodes(fields, options));
  return std::static_pointer_cast<GroupNode>(
      GroupNode::Make("flink_schema", Repetition::REQUIRED, nodes));
}

}  // namespace inlet
