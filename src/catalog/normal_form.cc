#include "catalog/normal_form.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "catalog/avro_literal.h"
#include "catalog/hive_format.h"
#include "storage/partition_path.h"
#include "storage/uri.h"
#include "types/hive_type.h"

namespace inlet {
namespace {

Status NormalizeColumn(Column& column) {
  if (column.kind != Column::Kind::kPhysical) {
    return Error("a Hive table cannot have computed or metadata columns; compute it in the query");
  }
  ARROW_ASSIGN_OR_RAISE(const std::string hive_type, ToHiveType(column.type));
  ARROW_ASSIGN_OR_RAISE(const Type type, ParseHiveType(hive_type));
  column.type = type.WithNullable(column.type.nullable);
  column.name = ToLower(column.name);
  return Status::OK();
}

Status NormalizeColumns(TableDefinition& table) {
  std::set<std::string> names;
  for (Column& column : table.columns) {
    const std::string context = fmt::format("column '{}'", Excerpt(column.name));
    ARROW_RETURN_NOT_OK(WithContext(NormalizeColumn(column), context));
    if (!names.insert(column.name).second) {
      return Error("{} appears twice; Hive ignores the case of names", context);
    }
  }
  for (std::string& key : table.primary_key) key = ToLower(key);
  for (std::string& key : table.partition_keys) key = ToLower(key);

  const std::vector<std::string>& keys = table.partition_keys;
  if (keys.size() >= table.columns.size()) {
    return Error("a Hive table needs a column that is not a partition key");
  }
  if (!std::equal(keys.rbegin(), keys.rend(), table.columns.rbegin(),
                  [](const auto& key, const Column& column) { return key == column.name; })) {
    return Error("a Hive table's partition keys ({}) must be its last columns, in that order",
                 fmt::join(keys, ", "));
  }
  return Status::OK();
}

void NormalizeOptions(TableDefinition& table) {
  Properties options;
  for (const auto& [key, entry] : table.options.entries()) {
    if (key == "EXTERNAL") {
      table.is_external = EqualsIgnoreCase(entry.value, "TRUE");
    } else if (key == "comment") {
      table.comment = entry.value;
    } else if (!IsBookkeeping(key)) {
      options.Set(key, entry.value, entry.key_span, entry.value_span);
    }
  }
  options.Set("connector", "hive");
  table.options = std::move(options);
}

void FillFormat(HiveStorage& storage, const HiveStorage& defaults) {
  if (storage.serde.empty()) {
    storage.serde = defaults.serde;
    storage.serde_parameters.insert(defaults.serde_parameters.begin(),
                                    defaults.serde_parameters.end());
  }
  if (storage.input_format.empty()) storage.input_format = defaults.input_format;
  if (storage.output_format.empty()) storage.output_format = defaults.output_format;
}

}  // namespace

Result<TableDefinition> NormalizeTable(TableDefinition table) {
  if (!table.hive && table.options.GetText("connector") != "hive") return table;
  if (table.watermark) return Error("a Hive table cannot have a watermark; remove the clause");
  if (!table.hive) table.hive.emplace();
  FillFormat(*table.hive, MakeHiveStorage(HiveFormat::kText));
  ARROW_RETURN_NOT_OK(ApplyAvroLiteral(table));
  ARROW_RETURN_NOT_OK(NormalizeColumns(table));
  NormalizeOptions(table);
  return table;
}

bool IsStatistic(std::string_view key) {
  constexpr auto kKeys =
      std::to_array<std::string_view>({"COLUMN_STATS_ACCURATE", "numFiles", "numFilesErasureCoded",
                                       "numRows", "rawDataSize", "totalSize"});
  return std::ranges::count(kKeys, key) != 0 || key.starts_with("spark.sql.statistics.");
}

bool EraseStatistics(std::map<std::string, std::string>& properties) {
  return std::erase_if(properties, [](const auto& entry) { return IsStatistic(entry.first); }) != 0;
}

bool IsBookkeeping(std::string_view key) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {"last_modified_by", "last_modified_time", "numPartitions", "transient_lastDdlTime"});
  return std::ranges::count(kKeys, key) != 0 || IsStatistic(key);
}

Status CheckAlteration(const TableName& name, const TableDefinition& from,
                       const TableDefinition& to) {
  if (from.hive.has_value() != to.hive.has_value() ||
      from.view_query.has_value() != to.view_query.has_value()) {
    return Error("'{}' cannot become another kind of table; create one with a new name",
                 name.ToString());
  }
  if (from.hive && from.partition_keys != to.partition_keys) {
    return Error("the partition keys of '{}' cannot change; create a table with a new name",
                 name.ToString());
  }
  return Status::OK();
}

Result<Partition> CompletePartition(const TableName& name, const TableDefinition& table,
                                    Partition partition,
                                    const std::string& default_partition_name) {
  if (!table.hive || table.partition_keys.empty()) {
    return Error("'{}' is not a partitioned Hive table", name.ToString());
  }
  if (partition.values.size() != table.partition_keys.size()) {
    return Error("a partition of '{}' needs a value for each of ({})", name.ToString(),
                 fmt::join(table.partition_keys, ", "));
  }
  std::ranges::replace(partition.values, std::string(), default_partition_name);
  HiveStorage& storage = partition.storage;
  FillFormat(storage, *table.hive);
  if (storage.bucket_count == 0) storage.bucket_count = table.hive->bucket_count;
  if (storage.location.empty()) {
    storage.location =
        JoinUri(table.hive->location, PartitionPath(table.partition_keys, partition.values));
  }
  return partition;
}

Status NoSuchDatabase(std::string_view name) {
  return Error("database '{}' does not exist", Excerpt(name));
}

Status NoSuchTable(const TableName& name) {
  return Error("table '{}' does not exist", Excerpt(name.ToString()));
}

Status NoSuchPartition(const TableName& name, const std::vector<std::string>& values) {
  return Error("table '{}' has no partition ({})", name.ToString(),
               Excerpt(fmt::to_string(fmt::join(values, ", "))));
}

Status DatabaseExists(std::string_view name) { return Error("database '{}' already exists", name); }

Status DefaultDatabaseStays(std::string_view name) {
  return Error("'{}' is the catalog's default database, and cannot be dropped", name);
}

Status TableExists(const TableName& name) {
  return Error("table '{}' already exists", name.ToString());
}

}  // namespace inlet
