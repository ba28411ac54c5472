#include "connectors/hudi/catalog/hms_table.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/metastore/table_codec.h"
#include "connectors/hudi/catalog/synced_view.h"
#include "connectors/hudi/sync/hive_record.h"
#include "connectors/hudi/table/hudi_table.h"
#include "connectors/hudi/table/option_checks.h"
#include "connectors/hudi/table/options.h"

namespace inlet::hudi {
namespace {

// The keys of the options that IsOptionKey does not tell from others' properties.
const std::string kOtherOptionsEntry = "inlet.other-options";

// Flink copies all of its Hive configuration into `hadoop.*`.
bool IsOptionKey(const std::string& key) {
  const Properties one = {{key, ""}};
  return !key.starts_with("hadoop.") && (one.UnknownKeys(HudiOptions(), "").empty() ||
                                         one.UnknownKeys(CommonTableOptions(), "").empty());
}

bool IsDefinitionKey(const std::string& key) {
  return key.starts_with(kDeclarationPrefix) || key == kKeyColumnsEntry || key == kKeyNameEntry ||
         key == kCommentEntry;
}

// A record of Hive sync's is one view of its table, and a write must sync under the table's name.
void DescribeView(const hms::Table& record, const TableOnDisk& stored, TextMap& entries) {
  if (std::ranges::count(record.sd.cols, kOperationColumn, &hms::FieldSchema::name) > 0) {
    entries.emplace(option::kChangelog.name, "true");
  }
  if (stored.config.type != TableType::kMergeOnRead) return;
  if (IsReadOptimized(DecodeStorage(record.sd))) {
    entries.emplace(option::kQueryType.name, "read_optimized");
  }
  const std::string& name = record.tableName;
  if (name.ends_with("_ro") || name.ends_with("_rt")) {
    entries.emplace(kHiveSyncTable.name, name.substr(0, name.rfind('_')));
  }
}

}  // namespace

void AddHmsOptions(TableDefinition& table) {
  if (!table.primary_key.empty()) {
    table.options.Set(option::kRecordKey.name, fmt::to_string(fmt::join(table.primary_key, ",")));
  }
  if (table.options.FindEntry(kHiveSyncEnabled) == nullptr) {
    table.options.Set(kHiveSyncEnabled.name, "true");
  }
}

Status EncodeHmsTable(const TableDefinition& table, const TableOnDisk& foreseen,
                      const Properties& old, hms::Table& record) {
  std::erase_if(record.parameters, [&](const auto& entry) {
    const std::string& key = entry.first;
    return IsDefinitionKey(key) || key == kOtherOptionsEntry || old.GetText(key);
  });
  for (const auto& [key, value] : EncodeHudiTable(table)) {
    if (key != kPartitionColumnsEntry) record.parameters[key] = value;
  }
  std::vector<std::string> others;
  for (const auto& [key, entry] : table.options.entries()) {
    if (!IsOptionKey(key)) others.push_back(key);
  }
  if (!others.empty())
    record.parameters[kOtherOptionsEntry] = fmt::to_string(fmt::join(others, ","));

  HiveSyncSettings settings;
  ARROW_RETURN_NOT_OK(ReadHiveShape(table.options, settings));
  const TableConfig& config = foreseen.config;
  const SyncedTable synced{.merge_on_read = config.type == TableType::kMergeOnRead,
                           .columns = foreseen.schema->fields(),
                           .has_operation = foreseen.schema->has_operation(),
                           .partition_fields = config.partition_fields,
                           .key_generator = config.key_generator};
  ARROW_RETURN_NOT_OK(CheckHiveSync(settings, synced));
  const bool is_real_time = synced.merge_on_read && !IsReadOptimized(DecodeStorage(record.sd));
  return ShapeHiveRecord(settings, synced, {.is_real_time = is_real_time}, record);
}

Result<TableDefinition> DecodeHmsTable(const hms::Table& record, Storage& storage) {
  const auto listed = record.parameters.find(kOtherOptionsEntry);
  const auto others = SplitFieldList(listed == record.parameters.end() ? "" : listed->second);
  TextMap entries;
  for (const auto& [key, value] : record.parameters) {
    if (IsDefinitionKey(key) || IsOptionKey(key) || std::ranges::count(others, key) > 0) {
      entries[key] = value;
    }
  }
  ARROW_ASSIGN_OR_RAISE(const std::string location, storage.Resolve(record.sd.location));
  entries[option::kPath.name] = location;
  ARROW_ASSIGN_OR_RAISE(const auto stored, FindTableOnDisk(storage, location));
  if (stored && !record.parameters.contains("connector")) DescribeView(record, *stored, entries);
  ARROW_ASSIGN_OR_RAISE(TableDefinition table, DecodeHudiTable(std::move(entries), stored));
  if (table.columns.empty()) {
    // Its files are gone, or it has no schema yet.
    ARROW_ASSIGN_OR_RAISE(const TableDefinition hive, DecodeTable(record));
    for (Column column : hive.columns) {
      if (column.type.is_timestamp()) column.type = Type::Timestamp(6);
      if (!IsMetaColumn(column.name)) table.columns.push_back(std::move(column));
    }
    table.partition_keys = hive.partition_keys;
  }
  AddHmsOptions(table);
  return table;
}

}  // namespace inlet::hudi
