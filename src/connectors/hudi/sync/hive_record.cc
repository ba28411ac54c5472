#include "connectors/hudi/sync/hive_record.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/hive_format.h"
#include "catalog/metastore/table_codec.h"
#include "connectors/hudi/sync/hive_partitions.h"
#include "connectors/hudi/sync/hive_schema.h"
#include "hudi/files/schema.h"
#include "storage/hadoop_user.h"

namespace inlet::hudi {
namespace {

using HiveColumns = std::vector<hms::FieldSchema>;

// A key that is no column is a string.
Fields TakeKeys(const std::vector<std::string>& names, Fields& columns) {
  Fields keys;
  for (const std::string& name : names) {
    const auto column = std::ranges::find_if(
        columns, [&](const Field& field) { return EqualsIgnoreCase(field.name, name); });
    keys.push_back(column == columns.end() ? Field{name, Type::String()} : *column);
    if (column != columns.end()) columns.erase(column);
  }
  return keys;
}

HiveColumns ToHiveColumns(const Fields& fields, bool support_timestamp, const HiveColumns& stored) {
  HiveColumns columns;
  for (const Field& field : fields) {
    const std::string name = ToLower(field.name);
    const auto old = std::ranges::find(stored, name, &hms::FieldSchema::name);
    hms::FieldSchema& column =
        columns.emplace_back(old == stored.end() ? hms::FieldSchema() : *old);
    column.__set_name(name);
    if (IsHiveTypeOf(column.type, field.type)) continue;
    column.__set_type(HiveTypeOf(field.type, support_timestamp ? 0 : Type::kMaxLength));
  }
  return columns;
}

std::string NamesOf(const HiveColumns& columns) {
  std::vector<std::string> names;
  for (const hms::FieldSchema& column : columns) names.push_back(column.name);
  return fmt::format("({})", fmt::join(names, ", "));
}

Status SetKeys(const SyncedTable& table, Fields keys, hms::Table& record) {
  // Hive takes a key's value from the path, and would read `2026030109` as a NULL timestamp.
  const bool is_formatted = table.key_generator.find("TimestampBased") != std::string::npos;
  for (Field& key : keys) {
    if (key.type.is_timestamp() || is_formatted) key.type = Type::String();
  }
  const HiveColumns wanted = ToHiveColumns(keys, true, {});
  if (record.sd.cols.empty()) record.partitionKeys = wanted;
  if (NamesOf(record.partitionKeys) == NamesOf(wanted)) return Status::OK();
  return Error(
      "Hive table {}.{} has the partition keys {}, not {}; drop it, or correct "
      "'hive_sync.partition_fields'",
      record.dbName, record.tableName, NamesOf(record.partitionKeys), NamesOf(wanted));
}

void SetFormats(const HiveSyncSettings& settings, const SyncedTable& table, const HiveView& view,
                hms::StorageDescriptor& stored) {
  HiveStorage storage = MakeHiveStorage(HiveFormat::kParquet);
  storage.input_format = view.is_real_time
                             ? "org.apache.hudi.hadoop.realtime.HoodieParquetRealtimeInputFormat"
                             : "org.apache.hudi.hadoop.HoodieParquetInputFormat";
  std::map<std::string, std::string>& parameters = storage.serde_parameters;
  for (const auto& [key, value] : stored.serdeInfo.parameters) parameters[key] = value;
  for (const auto& [key, value] : settings.serde_properties) parameters[key] = value;
  parameters["path"] = stored.location;
  parameters[kReadOptimizedParameter] =
      table.merge_on_read && !view.is_real_time ? "true" : "false";
  EncodeStorage(storage, stored);
}

}  // namespace

hms::Table NewHiveRecord(const TableName& name, const std::string& location, bool is_external) {
  hms::Table record;
  record.dbName = name.database;
  record.tableName = name.table;
  record.__set_owner(HadoopUser());
  record.createTime = static_cast<int32_t>(NowMillis() / 1000);
  record.tableType = is_external ? "EXTERNAL_TABLE" : "MANAGED_TABLE";
  if (is_external) record.parameters["EXTERNAL"] = "TRUE";
  record.sd.__set_location(location);
  return record;
}

bool IsHudiRecord(const hms::Table& record) {
  TableDefinition table{.hive = DecodeStorage(record.sd)};
  for (const auto& [key, value] : record.parameters) table.options.Set(key, value);
  return IsHudiTable(table);
}

Status ShapeHiveRecord(const HiveSyncSettings& settings, const SyncedTable& table,
                       const HiveView& view, hms::Table& record) {
  Fields columns = MetaFields(table.has_operation);
  std::ranges::copy_if(table.columns, std::back_inserter(columns),
                       [](const Field& field) { return !IsMetaColumn(field.name); });
  const Fields keys = TakeKeys(HiveKeyNames(settings, table), columns);
  ARROW_RETURN_NOT_OK(SetKeys(table, keys, record));
  record.sd.cols = ToHiveColumns(columns, settings.support_timestamp, record.sd.cols);
  SetFormats(settings, table, view, record.sd);
  std::erase_if(record.parameters,
                [](const auto& entry) { return entry.first.starts_with(kSparkSchemaPrefix); });
  for (const auto& [key, value] : settings.table_properties) record.parameters[key] = value;
  for (const auto& [key, value] : SparkProperties(columns, keys)) record.parameters[key] = value;
  return Status::OK();
}

}  // namespace inlet::hudi
