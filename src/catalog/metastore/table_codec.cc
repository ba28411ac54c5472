#include "catalog/metastore/table_codec.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/avro_literal.h"
#include "catalog/flink_schema.h"
#include "catalog/hive_format.h"
#include "catalog/normal_form.h"
#include "types/hive_type.h"

namespace inlet {
namespace {

const std::string kFlinkPrefix = "flink.";
// Only Hive 3.1 and later have a place for constraints, and Hive enforces none of Flink's.
const std::string kNotNull = "inlet.not-null";
const std::string kPrimaryKey = "inlet.primary-key";
const std::string kPrimaryKeyName = "inlet.primary-key.name";
const std::string kSparkSchema = "spark.sql.sources.schema";

std::string ValueOf(const TextMap& parameters, const std::string& key) {
  const auto found = parameters.find(key);
  return found == parameters.end() ? "" : found->second;
}

bool IsOn(const TextMap& parameters, const std::string& key) {
  return EqualsIgnoreCase(ValueOf(parameters, key), "true");
}

bool IsFlinks(const TextMap& parameters) {
  if (parameters.contains("is_generic")) return IsOn(parameters, "is_generic");
  return parameters.contains("flink.connector") || parameters.contains("flink.connector.type");
}

// Hive 4 stores a plain managed table as an external one whose files DROP deletes.
bool IsTranslated(const TextMap& parameters) {
  return IsOn(parameters, "TRANSLATED_TO_EXTERNAL") && IsOn(parameters, "external.table.purge");
}

bool IsTranslationKey(std::string_view key) {
  return key == "EXTERNAL" || key == "TRANSLATED_TO_EXTERNAL" || key == "external.table.purge";
}

// What the server keeps for itself: never shown as an option, and not changed by ALTER.
bool IsServers(const TextMap& parameters, const std::string& key) {
  return IsBookkeeping(key) || (IsTranslationKey(key) && IsTranslated(parameters));
}

Result<TableDefinition> DecodeFlinkTable(const hms::Table& stored) {
  TextMap properties;
  for (const auto& [key, value] : stored.parameters) {
    if (key.starts_with(kFlinkPrefix)) properties[key.substr(kFlinkPrefix.size())] = value;
  }
  return DecodeFlinkSchema(std::move(properties));
}

Status DecodeColumns(const std::vector<hms::FieldSchema>& fields, const TextMap& parameters,
                     std::vector<Column>& columns) {
  const std::vector<std::string> not_null = SplitText(ValueOf(parameters, kNotNull), ',');
  for (const hms::FieldSchema& field : fields) {
    const Result<Type> type = ParseHiveType(field.type);
    ARROW_RETURN_NOT_OK(WithContext(type.status(), fmt::format("column '{}'", field.name)));
    columns.push_back({.name = field.name,
                       .type = type->WithNullable(std::ranges::count(not_null, field.name) == 0),
                       .comment = field.comment});
  }
  return Status::OK();
}

Result<TableDefinition> DecodeHiveTable(const hms::Table& stored) {
  const TextMap& parameters = stored.parameters;
  TableDefinition table;
  ARROW_RETURN_NOT_OK(DecodeColumns(stored.sd.cols, parameters, table.columns));
  ARROW_RETURN_NOT_OK(DecodeColumns(stored.partitionKeys, parameters, table.columns));
  for (const hms::FieldSchema& key : stored.partitionKeys) table.partition_keys.push_back(key.name);
  if (parameters.contains(kPrimaryKey)) {
    table.primary_key = SplitText(parameters.at(kPrimaryKey), ',');
    table.primary_key_name = ValueOf(parameters, kPrimaryKeyName);
  }
  table.comment = ValueOf(parameters, "comment");
  for (const auto& [key, value] : parameters) {
    if (!IsServers(parameters, key)) table.options.Set(key, value);
  }
  for (const std::string& key : std::initializer_list<std::string>{
           "comment", "EXTERNAL", "is_generic", kNotNull, kPrimaryKey, kPrimaryKeyName}) {
    table.options.Erase(key);
  }
  if (stored.tableType.ends_with("_VIEW")) return table;

  table.options.Set("connector", "hive");
  table.is_external = IsOn(parameters, "EXTERNAL") && !IsTranslated(parameters);
  table.hive = DecodeStorage(stored.sd);
  ARROW_RETURN_NOT_OK(ApplyAvroLiteral(table));
  // Spark hides its own kind of buckets from Hive.
  if (const auto buckets = ParseInteger(ValueOf(parameters, kSparkSchema + ".numBuckets"))) {
    table.hive->bucket_count = static_cast<int>(*buckets);
  }
  return table;
}

void EncodeFlinkTable(const TableDefinition& table, hms::Table& stored) {
  TextMap& parameters = stored.parameters;
  for (const auto& [key, entry] : table.options.entries()) {
    parameters[kFlinkPrefix + key] = entry.value;
  }
  for (const auto& [key, value] : EncodeFlinkSchema(table)) parameters[kFlinkPrefix + key] = value;
  if (table.view_query || !IsFlinks(parameters)) parameters["is_generic"] = "true";
  if (stored.sd.inputFormat.empty()) EncodeStorage(MakeHiveStorage(HiveFormat::kText), stored.sd);
  if (table.view_query) {
    stored.tableType = "VIRTUAL_VIEW";
    stored.sd.cols.clear();
    stored.__set_viewOriginalText(*table.view_query);
    stored.__set_viewExpandedText(*table.view_query);
  }
}

// Keeps the stored spelling of an unchanged type, since the server compares types as text.
Result<hms::FieldSchema> EncodeColumn(const Column& column,
                                      const std::vector<hms::FieldSchema>& old_fields) {
  const auto old = std::ranges::find(old_fields, column.name, &hms::FieldSchema::name);
  hms::FieldSchema field = old == old_fields.end() ? hms::FieldSchema() : *old;
  field.__set_name(column.name);
  if (ParseHiveType(field.type).ValueOr(Type()) != column.type.WithNullable(true)) {
    ARROW_ASSIGN_OR_RAISE(const std::string type, ToHiveType(column.type));
    field.__set_type(type);
  }
  if (field.comment != column.comment) field.__set_comment(column.comment);
  return field;
}

Status EncodeColumns(const TableDefinition& table, hms::Table& stored) {
  const size_t data_count = table.columns.size() - table.partition_keys.size();
  std::vector<hms::FieldSchema> columns;
  std::vector<hms::FieldSchema> keys;
  std::vector<std::string> not_null;
  for (const Column& column : table.columns) {
    const bool is_key = columns.size() == data_count;
    ARROW_ASSIGN_OR_RAISE((is_key ? keys : columns).emplace_back(),
                          EncodeColumn(column, is_key ? stored.partitionKeys : stored.sd.cols));
    if (!column.type.nullable) not_null.push_back(column.name);
  }
  if (!stored.sd.cols.empty() && columns != stored.sd.cols) {
    if (stored.parameters.contains("spark.sql.sources.provider")) {
      return Error("the table was made by Spark with USING; change its columns in Spark");
    }
    // Spark would go on using its own copy of the columns.
    std::erase_if(stored.parameters,
                  [](const auto& entry) { return entry.first.starts_with(kSparkSchema); });
  }
  stored.sd.cols = std::move(columns);
  stored.partitionKeys = std::move(keys);
  if (!not_null.empty()) stored.parameters[kNotNull] = fmt::to_string(fmt::join(not_null, ","));
  return Status::OK();
}

Status EncodeHiveTable(const TableDefinition& table, hms::Table& stored) {
  TextMap& parameters = stored.parameters;
  for (const auto& [key, entry] : table.options.entries()) {
    if (key != "connector") parameters[key] = entry.value;
  }
  if (!table.comment.empty()) parameters["comment"] = table.comment;
  if (!table.primary_key.empty()) {
    parameters[kPrimaryKey] = fmt::to_string(fmt::join(table.primary_key, ","));
    if (!table.primary_key_name.empty()) parameters[kPrimaryKeyName] = table.primary_key_name;
  }
  if (table.is_external) {
    if (IsTranslated(parameters)) {
      std::erase_if(parameters, [](const auto& entry) { return IsTranslationKey(entry.first); });
    }
    parameters["EXTERNAL"] = "TRUE";
  }
  if (table.hive->bucket_count > 0 && stored.sd.cols.empty()) {
    return Error("creating a bucketed table is not supported");
  }
  EncodeStorage(*table.hive, stored.sd);
  return EncodeColumns(table, stored);
}

}  // namespace

Result<TableDefinition> DecodeTable(const hms::Table& stored) {
  ARROW_ASSIGN_OR_RAISE(TableDefinition table, IsFlinks(stored.parameters)
                                                   ? DecodeFlinkTable(stored)
                                                   : DecodeHiveTable(stored));
  if (stored.tableType.ends_with("_VIEW")) {
    table.view_query =
        stored.viewExpandedText.empty() ? stored.viewOriginalText : stored.viewExpandedText;
  }
  return table;
}

Status EncodeTable(const TableDefinition& table, hms::Table& stored) {
  if (stored.tableType == "MATERIALIZED_VIEW") {
    return Error("changing a materialized view is not supported");
  }
  const TextMap old = stored.parameters;
  std::erase_if(stored.parameters, [&](const auto& entry) {
    const bool is_ours = table.hive || entry.first.starts_with(kFlinkPrefix);
    return is_ours && !IsServers(old, entry.first);
  });
  if (table.hive) {
    ARROW_RETURN_NOT_OK(EncodeHiveTable(table, stored));
  } else {
    EncodeFlinkTable(table, stored);
  }
  if (!table.view_query) {
    stored.tableType = IsOn(stored.parameters, "EXTERNAL") ? "EXTERNAL_TABLE" : "MANAGED_TABLE";
  }
  return Status::OK();
}

HiveStorage DecodeStorage(const hms::StorageDescriptor& stored) {
  return {.location = stored.location,
          .serde = stored.serdeInfo.serializationLib,
          .input_format = stored.inputFormat,
          .output_format = stored.outputFormat,
          .serde_parameters = stored.serdeInfo.parameters,
          .bucket_count = std::max(stored.numBuckets, 0)};
}

void EncodeStorage(const HiveStorage& storage, hms::StorageDescriptor& stored) {
  if (!storage.location.empty()) stored.__set_location(storage.location);
  stored.serdeInfo.__set_serializationLib(storage.serde);
  stored.serdeInfo.parameters = storage.serde_parameters;
  stored.__set_inputFormat(storage.input_format);
  stored.__set_outputFormat(storage.output_format);
}

}  // namespace inlet
