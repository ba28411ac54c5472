#include "connectors/hudi/catalog/catalog_table.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "catalog/names.h"
#include "connectors/hudi/table/hudi_table.h"
#include "connectors/hudi/table/options.h"
#include "connectors/hudi/table/write_layout.h"
#include "hudi/timeline/timeline.h"

namespace inlet::hudi {
namespace {

std::string CommaList(const std::vector<std::string>& names) {
  return fmt::to_string(fmt::join(names, ","));
}

std::string TakeEntry(TextMap& entries, const std::string& key) {
  auto node = entries.extract(key);
  return node.empty() ? "" : std::move(node.mapped());
}

std::vector<std::string> ListIn(const Properties& options, const OptionSpec& option) {
  const Properties::Entry* entry = options.FindEntry(option);
  return entry == nullptr ? std::vector<std::string>() : SplitFieldList(entry->value);
}

Result<HudiTable> DescribeQuietly(const TableName& name, const TableDefinition& table,
                                  const std::shared_ptr<Storage>& storage) {
  // A statement that uses the table warns, and checks storage keys against the session's.
  const ScopedLogSilence silence;
  TableContext context{.table = {.name = {.name = name}, .definition = table}, .storage = storage};
  for (const char* prefix : {"hadoop.", "properties."}) {
    context.settings.Merge(table.options.WithoutPrefix(prefix));
  }
  return DescribeHudiTable(context);
}

// As in Hudi's own catalog, a column has the type in which it is stored.
Status UseStoredTypes(const std::string& name, TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema,
                        TableSchema::Derive(PhysicalColumns(table), name));
  for (const Field& field : schema.fields()) {
    std::ranges::find(table.columns, field.name, &Column::name)->type = field.type;
  }
  return Status::OK();
}

void AddStoredColumns(const TableSchema& schema, TableDefinition& table) {
  for (const Field& field : schema.fields()) {
    const auto column = std::ranges::find(table.columns, field.name, &Column::name);
    if (column == table.columns.end()) {
      table.columns.push_back({.name = field.name, .type = field.type});
    } else if (!schema.CheckReadable({{column->name, column->type}}).ok()) {
      column->type = field.type;
    }
  }
}

template <typename T>
Status CheckOptionStays(const Option<T>& option, const TableDefinition& from,
                        const TableDefinition& to) {
  ARROW_ASSIGN_OR_RAISE(const auto old_value, from.options.Find(option));
  ARROW_ASSIGN_OR_RAISE(const auto new_value, to.options.Find(option));
  const auto text = [](const auto& value) { return value ? fmt::format("'{}'", *value) : "none"; };
  if (EqualsIgnoreCase(text(old_value), text(new_value))) return Status::OK();
  return Error("option '{}': was {}, now {}", option.name, text(old_value), text(new_value));
}

Status CheckKeysStay(std::string_view what, const std::vector<std::string>& from,
                     const std::vector<std::string>& to) {
  if (from == to) return Status::OK();
  return Error("{}: was ({}), now ({})", what, fmt::join(from, ", "), fmt::join(to, ", "));
}

Status CheckLayoutStays(const std::string& name, const TableDefinition& from,
                        const TableDefinition& to) {
  ARROW_RETURN_NOT_OK(CheckKeysStay("primary key", from.primary_key, to.primary_key));
  ARROW_RETURN_NOT_OK(CheckKeysStay("partition keys", from.partition_keys, to.partition_keys));
  if (from.options.GetText(option::kPath.name) != to.options.GetText(option::kPath.name)) {
    return Error("its path is {}", from.options.GetText(option::kPath.name).value_or(""));
  }
  // Hudi's writers record the index nowhere else. PredictTable checks the other options.
  ARROW_RETURN_NOT_OK(CheckOptionStays(option::kIndexType, from, to));
  ARROW_RETURN_NOT_OK(CheckOptionStays(option::kBucketFields, from, to));
  ARROW_RETURN_NOT_OK(CheckOptionStays(option::kBucketCount, from, to));
  if (from.options.FindEntry(option::kTableType) && to.options.FindEntry(option::kTableType)) {
    ARROW_RETURN_NOT_OK(CheckOptionStays(option::kTableType, from, to));
  }
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema, TableSchema::Derive(PhysicalColumns(from), name));
  return schema.Evolve(PhysicalColumns(to)).status();
}

// So that a DDL which spells them out is no change.
void AddRecordedOptions(const TableConfig& config, Properties& options) {
  const auto add = [&](const OptionSpec& option, std::string_view value) {
    if (options.FindEntry(option) == nullptr) options.Set(option.name, std::string(value));
  };
  if (config.type == TableType::kMergeOnRead) add(option::kTableType, TableTypeName(config.type));
  if (config.hive_style == true) add(option::kHiveStyle, "true");
  if (config.url_encode == true) add(option::kUrlEncode, "true");
}

}  // namespace

Result<std::optional<TableOnDisk>> FindTableOnDisk(Storage& storage, const std::string& location) {
  ARROW_ASSIGN_OR_RAISE(const auto table, FindTable(&storage, location));
  if (!table) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const Timeline timeline, Timeline::Load(*table));
  ARROW_ASSIGN_OR_RAISE(const std::string json, ReadTableSchema(*table, timeline));
  TableOnDisk stored{.config = table->config};
  if (!json.empty()) {
    ARROW_ASSIGN_OR_RAISE(stored.schema, TableSchema::Parse(json));
  }
  return std::optional(std::move(stored));
}

void AdoptKeys(const std::vector<std::string>& key_fields,
               const std::vector<std::string>& partition_fields, TableDefinition& table) {
  const Fields columns = PhysicalColumns(table);
  const auto are_columns = [&](const std::vector<std::string>& names) {
    return std::ranges::all_of(names, [&](const std::string& name) {
      return std::ranges::count(columns, name, &Field::name) > 0;
    });
  };
  if (table.partition_keys.empty() && are_columns(partition_fields)) {
    table.partition_keys = partition_fields;
  }
  if (table.primary_key.empty() && !key_fields.empty() && are_columns(key_fields)) {
    table.primary_key = key_fields;
    table.primary_key_name = fmt::format("PK_{}", fmt::join(key_fields, "_"));
  }
  for (Column& column : table.columns) {
    if (std::ranges::count(table.primary_key, column.name) > 0) column.type.nullable = false;
  }
}

Result<TableDefinition> CompleteHudiTable(const TableName& name, TableDefinition table,
                                          const std::string& location,
                                          const std::shared_ptr<Storage>& storage) {
  ARROW_RETURN_NOT_OK(CheckObjectName("table", name.table));
  const std::string connector =
      table.options.GetText("connector")
          .value_or(table.options.GetText("connector.type").value_or("hudi"));
  if (table.view_query || connector != "hudi") {
    return Error(
        "a Hudi catalog keeps only Hudi tables, not {}; make it TEMPORARY, or create it "
        "in default_catalog",
        table.view_query ? "views" : fmt::format("connector '{}'", Excerpt(connector)));
  }
  table.options.Set("connector", "hudi");
  if (table.options.GetText(option::kPath.name).value_or("").empty()) {
    table.options.Set(option::kPath.name, location);
  }
  AdoptKeys(ListIn(table.options, option::kRecordKey),
            ListIn(table.options, option::kPartitionFields), table);
  ARROW_RETURN_NOT_OK(UseStoredTypes(name.table, table));
  ARROW_ASSIGN_OR_RAISE(const HudiTable described, DescribeQuietly(name, table, storage));
  ARROW_RETURN_NOT_OK(CheckDeclaredLayout(described));
  table.options.Set(option::kPath.name, described.location);
  return table;
}

Status CheckHudiChange(const TableName& name, const TableDefinition& from,
                       const TableDefinition& to) {
  return WithContext(CheckLayoutStays(name.table, from, to),
                     fmt::format("Hudi table {} cannot change so without a DROP", name.ToString()));
}

Result<TableOnDisk> PredictTable(const TableName& name, const TableDefinition& table,
                                 const std::shared_ptr<Storage>& storage) {
  ARROW_ASSIGN_OR_RAISE(const HudiTable described, DescribeQuietly(name, table, storage));
  ARROW_ASSIGN_OR_RAISE(auto stored, FindTableOnDisk(*storage, described.location));
  if (stored && stored->schema &&
      !CheckWritable({storage.get(), described.location, stored->config}).ok()) {
    // It can still be read.
    ARROW_ASSIGN_OR_RAISE(stored->schema, stored->schema->Evolve(described.columns));
    return *std::move(stored);
  }
  ARROW_ASSIGN_OR_RAISE(const WriteLayout layout, ResolveWriteLayout(described));
  return TableOnDisk{layout.table.config, layout.schema};
}

TextMap EncodeHudiTable(const TableDefinition& table) {
  TextMap entries;
  for (const auto& [key, entry] : table.options.entries()) entries[key] = entry.value;
  for (const auto& [key, value] : EncodeFlinkSchema(table))
    entries[kDeclarationPrefix + key] = value;
  if (!table.primary_key.empty()) {
    entries[kKeyColumnsEntry] = CommaList(table.primary_key);
    entries[kKeyNameEntry] = table.primary_key_name;
  }
  if (!table.partition_keys.empty())
    entries[kPartitionColumnsEntry] = CommaList(table.partition_keys);
  if (!table.comment.empty()) entries[kCommentEntry] = table.comment;
  return entries;
}

Result<TableDefinition> DecodeHudiTable(TextMap entries, const std::optional<TableOnDisk>& stored) {
  TextMap declaration;
  for (const auto& [key, value] : entries) {
    if (key.starts_with(kDeclarationPrefix))
      declaration[key.substr(kDeclarationPrefix.size())] = value;
  }
  const bool is_declared = !declaration.empty();
  ARROW_ASSIGN_OR_RAISE(TableDefinition table, DecodeFlinkSchema(std::move(declaration)));
  table.comment = TakeEntry(entries, kCommentEntry);
  const std::string key_name = TakeEntry(entries, kKeyNameEntry);
  const std::string keys = TakeEntry(entries, kKeyColumnsEntry);
  const std::string partitions = TakeEntry(entries, kPartitionColumnsEntry);
  // Flink leaves a copy of the schema after ALTER, and the catalog's own options.
  for (const char* key : {"source.avro-schema", "mode", "hive.conf.dir", "hadoop.conf.dir",
                          "table.external", "property-version", "type"}) {
    entries.erase(key);
  }
  table.options = {{"connector", "hudi"}};
  for (const auto& [key, value] : entries) {
    if (!key.starts_with(kDeclarationPrefix)) table.options.Set(key, value);
  }
  if (stored && stored->schema) AddStoredColumns(*stored->schema, table);
  if (is_declared) return table;
  AdoptKeys(SplitFieldList(keys), SplitFieldList(partitions), table);
  if (stored) {
    AdoptKeys(stored->config.key_fields, stored->config.partition_fields, table);
    AddRecordedOptions(stored->config, table.options);
  }
  if (!key_name.empty() && !table.primary_key.empty()) table.primary_key_name = key_name;
  return table;
}

Status NoPartitionRecords(const TableName& name) {
  return Error("the partitions of Hudi table {} come and go only with its rows", name.ToString());
}

Status NoRenaming(const TableName& name) {
  return Error("renaming Hudi table {} is not supported", name.ToString());
}

}  // namespace inlet::hudi
