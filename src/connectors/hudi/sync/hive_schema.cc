#include "connectors/hudi/sync/hive_schema.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"

namespace inlet::hudi {
namespace {

// The longest value that every metastore's database holds.
constexpr size_t kSparkSchemaPartLength = 4000;

struct Spelling {
  std::string hive;
  std::string spark;
};

Spelling SpellingOf(const Type& type) {
  if (type.is_string()) return {"string", "string"};
  if (type.is_binary()) return {"binary", "binary"};
  if (type.is_timestamp()) return {"timestamp", "timestamp"};
  switch (type.id) {
    case TypeId::kBoolean:
      return {"boolean", "boolean"};
    case TypeId::kBigInt:
      return {"bigint", "long"};
    case TypeId::kFloat:
      return {"float", "float"};
    case TypeId::kDouble:
      return {"double", "double"};
    case TypeId::kDate:
      return {"date", "date"};
    case TypeId::kDecimal: {
      const std::string name = fmt::format("decimal({},{})", type.precision, type.scale);
      return {name, name};
    }
    default:
      // The smaller integers and TIME. A Hudi table has no other types.
      return {"int", "integer"};
  }
}

Type MapValueType(const Type& map) {
  return map.id == TypeId::kMap ? map.fields[1].type : Type::Of(TypeId::kInt);
}

Json SparkType(const Type& type) {
  if (!type.is_nested()) return SpellingOf(type).spark;
  if (type.id == TypeId::kArray) {
    const Type& element = type.fields[0].type;
    return {
        {"type", "array"}, {"elementType", SparkType(element)}, {"containsNull", element.nullable}};
  }
  if (type.id != TypeId::kRow) {
    return {{"type", "map"},
            {"keyType", SparkType(type.fields[0].type)},
            {"valueType", SparkType(MapValueType(type))},
            {"valueContainsNull", MapValueType(type).nullable}};
  }
  Json fields = Json::array();
  for (const Field& field : type.fields) {
    fields.push_back({{"name", field.name},
                      {"type", SparkType(field.type)},
                      {"nullable", field.type.nullable},
                      {"metadata", Json::object()}});
  }
  return {{"type", "struct"}, {"fields", fields}};
}

}  // namespace

std::string HiveTypeOf(const Type& type, int least_timestamp_precision) {
  if (type.is_timestamp() && type.precision < least_timestamp_precision) return "bigint";
  if (!type.is_nested()) return SpellingOf(type).hive;
  const auto spell = [&](const Type& part) { return HiveTypeOf(part, least_timestamp_precision); };
  if (type.id == TypeId::kArray) return fmt::format("array<{}>", spell(type.fields[0].type));
  if (type.id != TypeId::kRow) {
    return fmt::format("map<{},{}>", spell(type.fields[0].type), spell(MapValueType(type)));
  }
  std::vector<std::string> fields;
  for (const Field& field : type.fields) fields.push_back(field.name + ":" + spell(field.type));
  return fmt::format("struct<{}>", fmt::join(fields, ","));
}

bool IsHiveTypeOf(const std::string& stored, const Type& type) {
  std::string plain = ToLower(stored);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '`'; });
  // All timestamps, those in microseconds, or none.
  return std::ranges::any_of(std::array{0, 4, Type::kMaxLength}, [&](int precision) {
    return plain == ToLower(HiveTypeOf(type, precision));
  });
}

std::map<std::string, std::string> SparkProperties(const Fields& columns, const Fields& keys) {
  Fields all = columns;
  all.insert(all.end(), keys.begin(), keys.end());
  // In ASCII, so that it can be cut anywhere.
  const std::string schema = SparkType(Type::Row(all)).dump(-1, ' ', /*ensure_ascii=*/true);
  std::map<std::string, std::string> properties = {{"spark.sql.sources.provider", "hudi"}};
  size_t parts = 0;
  for (; parts * kSparkSchemaPartLength < schema.size(); ++parts) {
    properties[fmt::format("{}.part.{}", kSparkSchemaPrefix, parts)] =
        schema.substr(parts * kSparkSchemaPartLength, kSparkSchemaPartLength);
  }
  properties[fmt::format("{}.numParts", kSparkSchemaPrefix)] = std::to_string(parts);
  if (keys.empty()) return properties;
  properties[fmt::format("{}.numPartCols", kSparkSchemaPrefix)] = std::to_string(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    properties[fmt::format("{}.partCol.{}", kSparkSchemaPrefix, i)] = keys[i].name;
  }
  return properties;
}

}  // namespace inlet::hudi
