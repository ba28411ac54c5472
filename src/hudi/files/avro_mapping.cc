#include "hudi/files/avro_mapping.h"

#include <arrow/type.h>

#include "base/text.h"
#include "formats/rows/row_encoder.h"

namespace inlet::hudi {
namespace {

using Kind = AvroType::Kind;

SchemaJson NamedType(std::string_view kind, const std::string& full_name) {
  const size_t dot = full_name.rfind('.');
  SchemaJson type = {{"type", kind}, {"name", full_name.substr(dot + 1)}};
  if (dot != std::string::npos) type["namespace"] = full_name.substr(0, dot);
  return type;
}

SchemaJson LogicalType(std::string_view kind, std::string_view logical) {
  return {{"type", kind}, {"logicalType", logical}};
}

Result<SchemaJson> ToAvroScalar(const Type& type, const std::string& name) {
  if (type.is_string()) return SchemaJson("string");
  if (type.is_binary()) return SchemaJson("bytes");
  if (type.is_integer()) return SchemaJson(type.id == TypeId::kBigInt ? "long" : "int");
  switch (type.id) {
    case TypeId::kBoolean:
      return SchemaJson("boolean");
    case TypeId::kFloat:
      return SchemaJson("float");
    case TypeId::kDouble:
      return SchemaJson("double");
    case TypeId::kDate:
      return LogicalType("int", "date");
    case TypeId::kTime:
      return LogicalType("int", "time-millis");
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      if (type.precision > 6) {
        return Error("Hudi cannot hold {}; declare a precision of 6 or less", type.ToString());
      }
      return LogicalType(
          "long", fmt::format("{}timestamp-{}", type.id == TypeId::kTimestamp ? "" : "local-",
                              type.precision <= 3 ? "millis" : "micros"));
    case TypeId::kDecimal: {
      SchemaJson fixed = NamedType("fixed", name + ".fixed");
      fixed["size"] = arrow::DecimalType::DecimalSize(type.precision);
      fixed["logicalType"] = "decimal";
      fixed["precision"] = type.precision;
      fixed["scale"] = type.scale;
      return fixed;
    }
    default:
      return Error("Hudi cannot hold {}; cast it to another type", type.ToString());
  }
}

Result<SchemaJson> ToAvroType(const Type& type, const std::string& name) {
  SchemaJson json;
  if (!type.is_nested()) {
    ARROW_ASSIGN_OR_RAISE(json, ToAvroScalar(type, name));
  } else if (type.id == TypeId::kRow) {
    ARROW_ASSIGN_OR_RAISE(json, ToAvroRecord(type.fields, name));
  } else if (type.id == TypeId::kArray) {
    json["type"] = "array";
    ARROW_ASSIGN_OR_RAISE(json["items"], ToAvroType(ChildType(type, 0), name));
  } else if (ChildType(type, 0).is_string()) {
    json["type"] = "map";
    ARROW_ASSIGN_OR_RAISE(json["values"], ToAvroType(ChildType(type, 1), name));
  } else {
    return Error("Hudi cannot hold {}, as its keys are strings; declare STRING keys",
                 type.ToString());
  }
  if (!type.nullable) return json;
  return SchemaJson::array({"null", std::move(json)});
}

Result<Type> FromAvroLogical(const AvroType& avro) {
  const int precision = avro.ticks_per_second == 1'000       ? 3
                        : avro.ticks_per_second == 1'000'000 ? 6
                                                             : 9;
  switch (avro.logical) {
    case AvroType::Logical::kDecimal:
      if (avro.precision < std::max(avro.scale, 1) || avro.precision > 38) {
        return Error("DECIMAL({}, {}) is not a type of Flink's", avro.precision, avro.scale);
      }
      return Type::Decimal(avro.precision, avro.scale);
    case AvroType::Logical::kDate:
      return Type::Of(TypeId::kDate);
    case AvroType::Logical::kTime:
      return Type{.id = TypeId::kTime, .precision = 3};
    default:
      return avro.description.starts_with("local-") ? Type::TimestampLtz(precision)
                                                    : Type::Timestamp(precision);
  }
}

/// Counts as it goes: by naming its own types, a short schema can stand for an endless one.
class AvroToSql {
 public:
  Result<Fields> ConvertFields(const AvroType& record, const std::string& prefix, int depth) {
    Fields fields;
    for (size_t i = 0; i < record.children.size(); ++i) {
      const std::string& name = record.names[i];
      ARROW_ASSIGN_OR_RAISE(Type type, Convert(*record.children[i], prefix + name, depth));
      fields.push_back({name, std::move(type)});
    }
    return fields;
  }

 private:
  static constexpr int kMaxDepth = 64;
  static constexpr int kMaxTypes = 100'000;

  Result<Type> Convert(const AvroType& avro, const std::string& path, int depth) {
    if (depth > kMaxDepth || ++types_ > kMaxTypes) {
      return Error("column '{}' holds itself, or is past the limit of {} levels or {} fields",
                   Excerpt(path), kMaxDepth, kMaxTypes);
    }
    ARROW_ASSIGN_OR_RAISE(Type type, ConvertNotNull(WithoutNull(avro), path, depth + 1));
    type.nullable = avro.kind == Kind::kUnion && avro.children.size() > 1;
    return type;
  }

  Result<Type> ConvertNotNull(const AvroType& avro, const std::string& path, int depth) {
    if (avro.logical != AvroType::Logical::kNone) {
      Result<Type> type = FromAvroLogical(avro);
      return type.ok() ? type
                       : WithContext(type.status(), fmt::format("column '{}'", Excerpt(path)));
    }
    switch (avro.kind) {
      case Kind::kBoolean:
        return Type::Of(TypeId::kBoolean);
      case Kind::kInt:
        return Type::Of(TypeId::kInt);
      case Kind::kLong:
        return Type::Of(TypeId::kBigInt);
      case Kind::kFloat:
        return Type::Of(TypeId::kFloat);
      case Kind::kDouble:
        return Type::Of(TypeId::kDouble);
      case Kind::kString:
      case Kind::kEnum:
        return Type::String();
      case Kind::kBytes:
      case Kind::kFixed:
        return Type::Bytes();
      case Kind::kRecord: {
        ARROW_ASSIGN_OR_RAISE(Fields fields, ConvertFields(avro, path + ".", depth));
        return Type::Row(std::move(fields));
      }
      case Kind::kArray:
      case Kind::kMap: {
        ARROW_ASSIGN_OR_RAISE(Type inner, Convert(*avro.children[0], path + "[]", depth));
        if (avro.kind == Kind::kArray) return Type::Array(std::move(inner));
        return Type::Map(Type::String().WithNullable(false), std::move(inner));
      }
      default:
        return Error("column '{}' is an Avro {}, which has no SQL type", Excerpt(path),
                     avro.description);
    }
  }

  int types_ = 0;
};

}  // namespace

Result<SchemaJson> ToAvroField(const Field& field, const std::string& record_name) {
  if (!IsAvroName(field.name)) {
    return Error("column '{}': a name in Hudi has only letters, digits and _; rename it",
                 Excerpt(field.name));
  }
  Result<SchemaJson> type = ToAvroType(field.type, record_name + "." + field.name);
  ARROW_RETURN_NOT_OK(WithContext(type.status(), fmt::format("column '{}'", field.name)));
  SchemaJson json = {{"name", field.name}, {"type", std::move(*type)}};
  if (field.type.nullable) json["default"] = nullptr;
  return json;
}

Result<SchemaJson> ToAvroRecord(const Fields& fields, const std::string& full_name) {
  if (fields.empty()) return Error("Hudi cannot hold a ROW of no fields; give it one");
  SchemaJson record = NamedType("record", full_name);
  for (const Field& field : fields) {
    ARROW_ASSIGN_OR_RAISE(SchemaJson json, ToAvroField(field, full_name));
    record["fields"].push_back(std::move(json));
  }
  return record;
}

Result<Fields> FromAvroRecord(const AvroType& record) {
  return AvroToSql().ConvertFields(record, "", 0);
}

const AvroType& WithoutNull(const AvroType& type) {
  if (type.kind != Kind::kUnion) return type;
  const auto is_value = [](const AvroType* branch) { return branch->kind != Kind::kNull; };
  if (std::ranges::count_if(type.children, is_value) != 1) return type;
  return **std::ranges::find_if(type.children, is_value);
}

}  // namespace inlet::hudi
