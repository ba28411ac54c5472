#include "connectors/files/file_table.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/hive_format.h"
#include "connectors/files/files_options.h"
#include "storage/partition_path.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

Result<FileTable> DescribeColumns(const TableContext& context, const Fields& columns) {
  const TableDefinition& definition = context.table.definition;
  FileTable table{.name = context.table.name.name,
                  .storage = context.storage,
                  .data_columns = columns,
                  .options = definition.options};
  for (const std::string& key : definition.partition_keys) {
    const auto column = std::ranges::find(table.data_columns, key, &Field::name);
    if (column == table.data_columns.end()) {
      return Error("partition key '{}' of table {} is not a physical column", key,
                   table.name.ToString());
    }
    if (column->type.id == TypeId::kNull || column->type.id > TypeId::kTimestampLtz) {
      return Error("partition key '{}' of table {} is {}, which cannot name a directory", key,
                   table.name.ToString(), column->type.ToString());
    }
    table.partition_columns.push_back(*column);
    table.data_columns.erase(column);
  }
  return table;
}

// The format checks the keys under its own prefix.
Status CheckFilesystemKeys(const Properties& options, std::string_view format_prefix) {
  Properties own;
  for (const auto& [key, entry] : options.entries()) {
    if (key == "connector.type" || key == "connector.property-version" || key == "update-mode")
      continue;
    if (!key.starts_with(format_prefix)) own.Set(key, entry.value, entry.key_span);
  }
  OptionList known = FilesystemOptions();
  known.insert(known.end(), CommonTableOptions().begin(), CommonTableOptions().end());
  return own.CheckKeys(known, "connector 'filesystem'");
}

Result<std::shared_ptr<const Format>> MakeFilesystemFormat(const Properties& options) {
  ARROW_ASSIGN_OR_RAISE(const std::string name, options.Get(kFormat));
  // Beside the old `format.type`, a format's options start with `format.`.
  const std::string prefix = options.GetText(kFormat.name) ? name + "." : "format.";
  Properties format_options = options;
  format_options.Erase("format.type");
  format_options.Erase("format.derive-schema");
  format_options.Erase("format.property-version");
  ARROW_ASSIGN_OR_RAISE(
      auto format, Locate(MakeFormat(name, format_options, prefix, {}), options.SpanOf(kFormat)));
  ARROW_RETURN_NOT_OK(CheckFilesystemKeys(options, prefix));
  return format;
}

// Flink would put a path without a scheme on the default file system, and Inlet on this disk.
Status CheckScheme(const std::string& path, const Properties& settings) {
  ARROW_ASSIGN_OR_RAISE(const std::string scheme, settings.Get(kDefaultScheme));
  if (scheme.starts_with("file:") || path.find(":/") != std::string::npos) return Status::OK();
  const std::string_view relative = std::string_view(path).substr(path.starts_with('/') ? 1 : 0);
  return Error("'{}' is not applied to a path; write '{}', or start it with file:// for this disk",
               kDefaultScheme.name, JoinUri(scheme, relative));
}

// Such tables keep a log of their own, so their directories are not simply their rows.
Status CheckPlainFiles(const FileTable& table) {
  const auto property = [&](std::string_view key) {
    return ToLower(table.options.GetText(key).value_or(""));
  };
  if (property("transactional") == "true") {
    return Error(
        "table {} is transactional (ACID), which is not supported; use an external table, or one "
        "with 'transactional'='false'",
        table.name.ToString());
  }
  for (const char* key : {"table_type", "spark.sql.sources.provider", "storage_handler"}) {
    const std::string value = property(key);
    for (const char* kind : {"iceberg", "delta", "hudi", "paimon", "storagehandler"}) {
      if (value.find(kind) == std::string::npos) continue;
      return Error("table {} has '{}'='{}'; the hive connector supports only tables of plain files",
                   table.name.ToString(), key, Excerpt(*table.options.GetText(key)));
    }
  }
  // For its other sources Spark stores a dummy schema and format, and the real ones in properties.
  const std::string provider = property("spark.sql.sources.provider");
  if (provider.empty() || provider == "hive" || provider.ends_with("parquet") ||
      provider.ends_with("orc")) {
    return Status::OK();
  }
  return Error(
      "table {} was created by Spark with USING {}, which Hive cannot read; create it with STORED "
      "AS, or use its directory with 'connector'='filesystem'",
      table.name.ToString(), Excerpt(provider));
}

Result<std::string> FormatName(const HiveStorage& storage) {
  ARROW_ASSIGN_OR_RAISE(const HiveFormat format, DetectHiveFormat(storage));
  switch (format) {
    case HiveFormat::kText:
      return "hive-text";
    case HiveFormat::kParquet:
      return "parquet";
    case HiveFormat::kOrc:
      return "orc";
    case HiveFormat::kJson:
      return "json";
    case HiveFormat::kAvro:
      return "hive-avro";
    case HiveFormat::kCsv:
      return Error("OpenCSVSerde is not supported; use ROW FORMAT DELIMITED, PARQUET or ORC");
    default:
      return Error("STORED AS {} is not supported; use PARQUET, ORC, AVRO or TEXTFILE",
                   StoredAsName(format));
  }
}

}  // namespace

std::vector<std::string> FileTable::partition_keys() const {
  std::vector<std::string> keys;
  for (const Field& column : partition_columns) keys.push_back(column.name);
  return keys;
}

std::string FileTable::PartitionName(const PartitionValues& values) const {
  return PartitionPath(partition_keys(), values);
}

std::string FileTable::PartitionDirectory(const PartitionValues& values) const {
  return values.empty() ? location : JoinUri(location, PartitionName(values));
}

Result<FileTable> DescribeFilesystemTable(const TableContext& context, const Fields& columns) {
  ARROW_ASSIGN_OR_RAISE(FileTable table, DescribeColumns(context, columns));
  ARROW_ASSIGN_OR_RAISE(table.format, MakeFilesystemFormat(table.options));
  ARROW_ASSIGN_OR_RAISE(const std::string path, table.options.Get(kPath));
  ARROW_RETURN_NOT_OK(Locate(CheckScheme(path, context.settings), table.options.SpanOf(kPath)));
  ARROW_ASSIGN_OR_RAISE(table.location,
                        Locate(table.storage->Resolve(path), table.options.SpanOf(kPath)));
  ARROW_ASSIGN_OR_RAISE(table.default_partition, table.options.Get(kDefaultPartitionName));
  if (table.default_partition.empty()) {
    return ErrorAt(table.options.SpanOf(kDefaultPartitionName), "option '{}' cannot be empty",
                   kDefaultPartitionName.name);
  }
  return table;
}

Result<FileTable> DescribeHiveTable(const TableContext& context, const Fields& columns) {
  ARROW_ASSIGN_OR_RAISE(FileTable table, DescribeColumns(context, columns));
  table.hive = context.table.definition.hive;
  if (!table.hive || context.table.is_temporary) {
    return Error(
        "temporary Hive tables, such as {}, are not supported; leave out TEMPORARY, or use "
        "'connector'='filesystem'",
        table.name.ToString());
  }
  ARROW_RETURN_NOT_OK(CheckPlainFiles(table));
  table.catalog = context.table.catalog;
  table.location = table.hive->location;
  table.default_partition = table.catalog->default_partition_name();
  auto format = MakeHiveFormat(*table.hive, table.options);
  ARROW_RETURN_NOT_OK(WithContext(format.status(), "table " + table.name.ToString()));
  table.format = *format;
  return table;
}

Result<std::shared_ptr<const Format>> MakeHiveFormat(const HiveStorage& storage,
                                                     const Properties& table_options) {
  ARROW_ASSIGN_OR_RAISE(const std::string name, FormatName(storage));
  // As in Hive, a SerDe sees its own parameters and then the table's.
  Properties options;
  for (const auto& [key, value] : storage.serde_parameters) options.Set(key, value);
  options.Merge(table_options);
  return MakeFormat(name, options, name.starts_with("hive-") ? "" : name + ".",
                    {.hive_table = true});
}

}  // namespace inlet::files
