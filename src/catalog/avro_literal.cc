#include "catalog/avro_literal.h"

#include <algorithm>
#include <map>

#include "base/json.h"
#include "base/text.h"
#include "catalog/hive_format.h"
#include "types/hive_type.h"

namespace inlet {
namespace {

constexpr char kLiteralKey[] = "avro.schema.literal";
constexpr int kMaxSchemaDepth = 100;
// A named type can be used many times, so a short schema can stand for a huge type.
constexpr size_t kMaxTypeBytes = 1 << 20;

/// An AvroToHive spells Avro's types as Hive's SerDe maps them. It throws Json::exception.
class AvroToHive {
 public:
  Result<std::string> Spell(const Json& type, int depth) {
    if (depth > kMaxSchemaDepth) return Error("it nests deeper than {} levels", kMaxSchemaDepth);
    if (type.is_string()) return SpellName(type.get<std::string>());
    if (type.is_array()) return SpellUnion(type, depth);
    const std::string kind = type.at("type");
    if (kind == "array" || kind == "map") {
      ARROW_ASSIGN_OR_RAISE(const std::string inner,
                            Spell(type.at(kind == "map" ? "values" : "items"), depth + 1));
      return fmt::format("{}<{}{}>", kind, kind == "map" ? "string," : "", inner);
    }
    if (kind == "record" || kind == "enum" || kind == "fixed") {
      const std::string name = FullName(type.at("name"), type.value("namespace", space_));
      if (kind != "record") return named_[name] = kind == "enum" ? "string" : "binary";
      const std::string outer = std::exchange(space_, name.substr(0, name.rfind('.')));
      ARROW_ASSIGN_OR_RAISE(const std::string text, SpellRecord(type, depth));
      space_ = outer;
      return named_[name] = text;
    }
    const std::string logical = type.value("logicalType", "");
    if (kind == "bytes" && logical == "decimal") {
      return fmt::format("decimal({},{})", type.at("precision").get<int>(), type.value("scale", 0));
    }
    if (kind == "string" && (logical == "char" || logical == "varchar")) {
      return fmt::format("{}({})", logical, type.at("maxLength").get<int>());
    }
    if (kind == "int" && logical == "date") return logical;
    if (kind == "long" && logical == "timestamp-millis") return "timestamp";
    return SpellName(kind);
  }

 private:
  static std::string FullName(const std::string& name, const std::string& space) {
    return name.find('.') != std::string::npos ? name : space + "." + name;
  }

  Result<std::string> SpellName(const std::string& name) const {
    if (name == "long") return "bigint";
    if (name == "bytes") return "binary";
    for (const char* same : {"boolean", "int", "float", "double", "string"}) {
      if (name == same) return name;
    }
    for (const std::string& full : {FullName(name, space_), FullName(name, "")}) {
      if (const auto found = named_.find(full); found != named_.end()) return found->second;
    }
    if (name == "null") return Error("a field that is always null is not supported");
    return Error("type '{}' is unknown, or contains itself", Excerpt(name));
  }

  Result<std::string> SpellUnion(const Json& branches, int depth) {
    const auto is_value = [](const Json& branch) { return branch != "null"; };
    if (std::count_if(branches.begin(), branches.end(), is_value) != 1) {
      return Error("a union of several types is Hive's UNIONTYPE, which is not supported");
    }
    return Spell(*std::find_if(branches.begin(), branches.end(), is_value), depth + 1);
  }

  Result<std::string> SpellRecord(const Json& record, int depth) {
    std::string text;
    for (const Json& field : record.at("fields")) {
      const std::string name = field.at("name");
      const Result<std::string> type = Spell(field.at("type"), depth + 1);
      ARROW_RETURN_NOT_OK(WithContext(type.status(), fmt::format("field '{}'", Excerpt(name))));
      text += fmt::format("{}{}:{}", text.empty() ? "" : ",", ToLower(name), *type);
      if (text.size() > kMaxTypeBytes) return Error("its types are too large");
    }
    return fmt::format("struct<{}>", text);
  }

  /// This is the namespace of the record that is being spelt.
  std::string space_;
  std::map<std::string, std::string> named_;
};

Result<std::vector<Column>> ParseAvroColumns(const std::string& literal) {
  try {
    const Json schema = Json::parse(literal);
    if (!schema.is_object() || schema.at("type") != "record") return Error("it is not a record");
    ARROW_ASSIGN_OR_RAISE(const std::string text, AvroToHive().Spell(schema, 0));
    ARROW_ASSIGN_OR_RAISE(const Type row, ParseHiveType(text));
    std::vector<Column> columns;
    for (const Field& field : row.fields) {
      const Json& declared = schema.at("fields").at(columns.size());
      const auto doc = declared.find("doc");
      columns.push_back({.name = field.name, .type = field.type});
      if (doc != declared.end() && doc->is_string()) doc->get_to(columns.back().comment);
    }
    return columns;
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();
    return Error("{}", Excerpt(text.substr(text.find(' ') + 1), 200));
  }
}

}  // namespace

std::optional<std::string> FindAvroLiteral(const TableDefinition& table) {
  if (!table.hive ||
      DetectHiveFormat(*table.hive).ValueOr(HiveFormat::kText) != HiveFormat::kAvro) {
    return std::nullopt;
  }
  std::optional<std::string> literal = table.options.GetText(kLiteralKey);
  const auto& parameters = table.hive->serde_parameters;
  if (!literal && parameters.contains(kLiteralKey)) literal = parameters.at(kLiteralKey);
  return literal == "none" ? std::nullopt : literal;
}

Status ApplyAvroLiteral(TableDefinition& table) {
  const std::optional<std::string> literal = FindAvroLiteral(table);
  if (!literal) return Status::OK();
  Result<std::vector<Column>> columns = ParseAvroColumns(*literal);
  ARROW_RETURN_NOT_OK(WithContext(columns.status(), fmt::format("'{}'", kLiteralKey)));
  for (Column& column : table.columns) {
    if (std::ranges::count(table.partition_keys, column.name) > 0) {
      columns->push_back(std::move(column));
    }
  }
  table.columns = *std::move(columns);
  return Status::OK();
}

}  // namespace inlet
