#include "types/type.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace inlet {
namespace {

std::string QuoteName(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + "`";
}

std::string Spell(const Type& type, bool serialized);

std::string SpellNested(std::string_view keyword, const Type& type, bool serialized) {
  std::vector<std::string> parts;
  for (const Field& field : type.fields) {
    const std::string name = type.id == TypeId::kRow ? QuoteName(field.name) + " " : "";
    parts.push_back(name + Spell(field.type, serialized));
  }
  return fmt::format("{}<{}>", keyword, fmt::join(parts, ", "));
}

std::string SpellNullable(const Type& type, bool serialized) {
  const bool is_unbounded = type.precision == Type::kMaxLength && !serialized;
  const auto sized = [&](std::string_view name) {
    return fmt::format("{}({})", name, type.precision);
  };
  switch (type.id) {
    case TypeId::kNull:
      return "NULL";
    case TypeId::kBoolean:
      return "BOOLEAN";
    case TypeId::kTinyInt:
      return "TINYINT";
    case TypeId::kSmallInt:
      return "SMALLINT";
    case TypeId::kInt:
      return "INT";
    case TypeId::kBigInt:
      return "BIGINT";
    case TypeId::kFloat:
      return "FLOAT";
    case TypeId::kDouble:
      return "DOUBLE";
    case TypeId::kDecimal:
      return fmt::format("DECIMAL({}, {})", type.precision, type.scale);
    case TypeId::kChar:
      return sized("CHAR");
    case TypeId::kVarChar:
      return is_unbounded ? "STRING" : sized("VARCHAR");
    case TypeId::kBinary:
      return sized("BINARY");
    case TypeId::kVarBinary:
      return is_unbounded ? "BYTES" : sized("VARBINARY");
    case TypeId::kDate:
      return "DATE";
    case TypeId::kTime:
      return sized("TIME");
    case TypeId::kTimestamp:
      return sized("TIMESTAMP");
    case TypeId::kTimestampLtz:
      return serialized ? sized("TIMESTAMP") + " WITH LOCAL TIME ZONE" : sized("TIMESTAMP_LTZ");
    case TypeId::kIntervalYearMonth:
      return "INTERVAL MONTH";
    case TypeId::kIntervalDayTime:
      return "INTERVAL SECOND(3)";
    case TypeId::kArray:
      return SpellNested("ARRAY", type, serialized);
    case TypeId::kMap:
      return SpellNested("MAP", type, serialized);
    case TypeId::kMultiset:
      return SpellNested("MULTISET", type, serialized);
    case TypeId::kRow:
      return SpellNested("ROW", type, serialized);
  }
  return {};
}

std::string Spell(const Type& type, bool serialized) {
  return SpellNullable(type, serialized) + (type.nullable ? "" : " NOT NULL");
}

arrow::FieldVector ToArrowFields(const Fields& fields) {
  arrow::FieldVector result;
  for (const Field& field : fields) result.push_back(arrow::field(field.name, ToArrow(field.type)));
  return result;
}

}  // namespace

Type Type::Of(TypeId id) {
  switch (id) {
    case TypeId::kDecimal:
      return Decimal(10, 0);
    case TypeId::kChar:
    case TypeId::kBinary:
      return {.id = id, .precision = 1};
    case TypeId::kVarChar:
    case TypeId::kVarBinary:
      return {.id = id, .precision = kMaxLength};
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      return {.id = id, .precision = 6};
    default:
      return {.id = id};
  }
}

Type Type::String() { return Of(TypeId::kVarChar); }

Type Type::Bytes() { return Of(TypeId::kVarBinary); }

Type Type::Decimal(int precision, int scale) {
  return {.id = TypeId::kDecimal, .precision = precision, .scale = scale};
}

Type Type::Timestamp(int precision) { return {.id = TypeId::kTimestamp, .precision = precision}; }

Type Type::TimestampLtz(int precision) {
  return {.id = TypeId::kTimestampLtz, .precision = precision};
}

Type Type::Array(Type element) {
  return {.id = TypeId::kArray, .fields = {{"element", std::move(element)}}};
}

Type Type::Map(Type key, Type value) {
  return {.id = TypeId::kMap, .fields = {{"key", std::move(key)}, {"value", std::move(value)}}};
}

Type Type::Row(std::vector<Field> fields) {
  return {.id = TypeId::kRow, .fields = std::move(fields)};
}

Type Type::WithNullable(bool value) const {
  Type copy = *this;
  copy.nullable = value;
  return copy;
}

std::string Type::ToString() const { return Spell(*this, /*serialized=*/false); }

std::string Type::ToSerializedString() const { return Spell(*this, /*serialized=*/true); }

bool Type::operator==(const Type& other) const {
  return id == other.id && nullable == other.nullable && precision == other.precision &&
         scale == other.scale && fields == other.fields;
}

std::shared_ptr<arrow::DataType> ToArrow(const Type& type) {
  const auto unit = type.precision <= 6 ? arrow::TimeUnit::MICRO : arrow::TimeUnit::NANO;
  const auto child = [&](size_t index) { return ToArrow(type.fields[index].type); };
  switch (type.id) {
    case TypeId::kNull:
      return arrow::null();
    case TypeId::kBoolean:
      return arrow::boolean();
    case TypeId::kTinyInt:
      return arrow::int8();
    case TypeId::kSmallInt:
      return arrow::int16();
    case TypeId::kInt:
    case TypeId::kIntervalYearMonth:
      return arrow::int32();
    case TypeId::kBigInt:
      return arrow::int64();
    case TypeId::kFloat:
      return arrow::float32();
    case TypeId::kDouble:
      return arrow::float64();
    case TypeId::kDecimal:
      return arrow::decimal128(type.precision, type.scale);
    case TypeId::kChar:
    case TypeId::kVarChar:
      return arrow::utf8();
    case TypeId::kBinary:
    case TypeId::kVarBinary:
      return arrow::binary();
    case TypeId::kDate:
      return arrow::date32();
    case TypeId::kTime:
      return arrow::time32(arrow::TimeUnit::MILLI);
    case TypeId::kTimestamp:
      return arrow::timestamp(unit);
    case TypeId::kTimestampLtz:
      return arrow::timestamp(unit, "UTC");
    case TypeId::kIntervalDayTime:
      return arrow::duration(arrow::TimeUnit::MILLI);
    case TypeId::kArray:
      return arrow::list(arrow::field("element", child(0)));
    case TypeId::kMap:
      return arrow::map(child(0), child(1));
    case TypeId::kMultiset:
      return arrow::map(child(0), arrow::int32());
    case TypeId::kRow:
      return arrow::struct_(ToArrowFields(type.fields));
  }
  return nullptr;
}

std::shared_ptr<arrow::Schema> ToArrow(const Fields& fields) {
  return arrow::schema(ToArrowFields(fields));
}

}  // namespace inlet
