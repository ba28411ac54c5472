#include "catalog/flink_schema.h"

#include <fmt/ranges.h>

#include <optional>

#include "base/text.h"
#include "sql/parser.h"

namespace inlet {
namespace {

const std::string kWatermark = "schema.watermark.0.";
const std::string kPrimaryKey = "schema.primary-key.";

std::string ColumnPrefix(size_t index) { return fmt::format("schema.{}.", index); }
std::string PartitionKey(size_t index) { return fmt::format("partition.keys.{}.name", index); }

void EncodeColumn(const Column& column, const std::string& prefix, TextMap& properties) {
  properties[prefix + "name"] = column.name;
  properties[prefix + "data-type"] = column.type.ToSerializedString();
  if (column.kind == Column::Kind::kComputed) properties[prefix + "expr"] = column.expression;
  if (column.kind == Column::Kind::kMetadata) {
    properties[prefix + "metadata"] =
        column.metadata_key.empty() ? column.name : column.metadata_key;
    properties[prefix + "virtual"] = column.is_virtual ? "true" : "false";
  }
  if (!column.comment.empty()) properties[prefix + "comment"] = column.comment;
}

std::optional<std::string> Take(TextMap& properties, const std::string& key) {
  auto node = properties.extract(key);
  if (node.empty()) return std::nullopt;
  return std::move(node.mapped());
}

Result<Type> TakeType(TextMap& properties, const std::string& key) {
  const std::optional<std::string> text = Take(properties, key);
  if (!text) return Error("the property '{}' is missing", key);
  Result<Type> type = sql::ParseType(*text);
  ARROW_RETURN_NOT_OK(WithContext(type.status(), fmt::format("property '{}'", key)));
  return type;
}

Result<Column> TakeColumn(TextMap& properties, const std::string& prefix) {
  Column column{.name = Take(properties, prefix + "name").value_or("")};
  ARROW_ASSIGN_OR_RAISE(column.type, TakeType(properties, prefix + "data-type"));
  column.comment = Take(properties, prefix + "comment").value_or("");
  const auto expression = Take(properties, prefix + "expr");
  const auto metadata_key = Take(properties, prefix + "metadata");
  const auto is_virtual = Take(properties, prefix + "virtual");
  if (expression) {
    column.kind = Column::Kind::kComputed;
    column.expression = *expression;
  } else if (metadata_key && is_virtual) {
    column.kind = Column::Kind::kMetadata;
    column.metadata_key = *metadata_key;
    column.is_virtual = EqualsIgnoreCase(*is_virtual, "true");
  }
  return column;
}

// Flink 1.10 put another prefix before the schema's keys.
void RenameOldKeys(TextMap& properties) {
  constexpr std::string_view kOldPrefix = "generic.table.";
  TextMap renamed;
  for (auto& [key, value] : properties) {
    renamed[key.starts_with(kOldPrefix) ? key.substr(kOldPrefix.size()) : key] = std::move(value);
  }
  properties = std::move(renamed);
}

}  // namespace

TextMap EncodeFlinkSchema(const TableDefinition& table) {
  TextMap properties;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    EncodeColumn(table.columns[i], ColumnPrefix(i), properties);
  }
  if (table.watermark) {
    properties[kWatermark + "rowtime"] = table.watermark->column;
    properties[kWatermark + "strategy.expr"] = table.watermark->expression;
    properties[kWatermark + "strategy.data-type"] = table.watermark->type.ToSerializedString();
  }
  if (!table.primary_key.empty()) {
    // Flink ignores a key that has no name.
    properties[kPrimaryKey + "name"] = table.primary_key_name.empty()
                                           ? fmt::format("PK_{}", fmt::join(table.primary_key, "_"))
                                           : table.primary_key_name;
    properties[kPrimaryKey + "columns"] = fmt::to_string(fmt::join(table.primary_key, ","));
  }
  for (size_t i = 0; i < table.partition_keys.size(); ++i) {
    properties[PartitionKey(i)] = table.partition_keys[i];
  }
  if (!table.comment.empty()) properties["comment"] = table.comment;
  return properties;
}

Result<TableDefinition> DecodeFlinkSchema(TextMap properties) {
  RenameOldKeys(properties);
  TableDefinition table;
  for (size_t i = 0; properties.contains(ColumnPrefix(i) + "name"); ++i) {
    ARROW_ASSIGN_OR_RAISE(Column column, TakeColumn(properties, ColumnPrefix(i)));
    table.columns.push_back(std::move(column));
  }
  if (const auto column = Take(properties, kWatermark + "rowtime")) {
    ARROW_ASSIGN_OR_RAISE(Type type, TakeType(properties, kWatermark + "strategy.data-type"));
    table.watermark = {*column, Take(properties, kWatermark + "strategy.expr").value_or(""),
                       std::move(type)};
  }
  const auto key_name = Take(properties, kPrimaryKey + "name");
  if (const auto columns = Take(properties, kPrimaryKey + "columns"); columns && key_name) {
    table.primary_key_name = *key_name;
    table.primary_key = SplitText(*columns, ',');
  }
  while (const auto key = Take(properties, PartitionKey(table.partition_keys.size()))) {
    table.partition_keys.push_back(*key);
  }
  table.comment = Take(properties, "comment").value_or("");
  for (auto& [key, value] : properties) table.options.Set(key, std::move(value));
  return table;
}

}  // namespace inlet
