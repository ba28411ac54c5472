// Statements about partitions and their files. A dry run checks only what they say, since it
// lacks the partitions that the script's INSERTs will have made.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "catalog/hive_format.h"
#include "connectors/files/file_listing.h"
#include "connectors/files/partition_values.h"
#include "statements/handlers.h"
#include "statements/lookup.h"
#include "storage/uri.h"

namespace inlet::statements {
namespace {

using files::FileTable;
using files::PartitionValues;

/// Values by the index of their key.
using Selection = std::map<size_t, std::string>;

// Unlike the connector, this takes a Hive table of any format: it reads no file.
Result<FileTable> Describe(const ResolvedTable& table, const PlanContext& context) {
  const TableDefinition& definition = table.definition;
  const Fields columns = PhysicalColumns(definition);
  if (!definition.hive) {
    return Error("'{}' is not a Hive table, and this statement is only for those",
                 table.name.name.ToString());
  }
  return FileTable{
      .name = table.name.name,
      .location = definition.hive->location,
      .storage = context.storage,
      .partition_columns = {columns.end() - std::ssize(definition.partition_keys), columns.end()},
      .default_partition = table.catalog->default_partition_name(),
      .catalog = table.catalog};
}

// As the sink would write it: an INT's `09` is `9`.
Result<std::string> Canonical(const FileTable& table, size_t key, const std::string& text) {
  if (text.empty()) return table.default_partition;
  if (table.partition_columns[key].type.is_string()) return text;
  const FileTable one_key{.name = table.name,
                          .partition_columns = {table.partition_columns[key]},
                          .default_partition = table.default_partition,
                          .hive = table.catalog ? std::optional(HiveStorage()) : std::nullopt};
  ARROW_ASSIGN_OR_RAISE(const BatchPtr row,
                        files::ParsePartitionValues(one_key, {PartitionValues{text}}));
  return files::FormatPartitionValue(one_key, 0, *row->column(0), 0);
}

Result<size_t> FindKey(const FileTable& table, const sql::Identifier& name) {
  const std::vector<std::string> keys = table.partition_keys();
  for (size_t i = 0; i < keys.size(); ++i) {
    if (EqualsIgnoreCase(keys[i], name.text)) return i;
  }
  return ErrorAt(name.span, "table '{}' has no partition key '{}'{}", table.name.ToString(),
                 Excerpt(name.text), DidYouMean(name.text, keys));
}

Result<Selection> ReadSpec(const FileTable& table, const sql::PartitionSpec& spec) {
  Selection selection;
  for (const auto& [name, value] : spec) {
    ARROW_ASSIGN_OR_RAISE(const size_t key, FindKey(table, name));
    if (!value) return ErrorAt(name.span, "partition key '{}' needs a value", name.text);
    if (selection.contains(key)) return ErrorAt(name.span, "'{}' appears twice", name.text);
    const bool is_boolean = value->kind == sql::Expr::Kind::kBoolean;
    const std::string text = is_boolean ? ToLower(value->text) : value->text;
    ARROW_ASSIGN_OR_RAISE(selection[key], Locate(Canonical(table, key, text), value->span));
  }
  return selection;
}

Result<std::vector<Partition>> Select(const FileTable& table, const sql::PartitionSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const Selection selection, ReadSpec(table, spec));
  std::vector<Partition> partitions;
  if (table.catalog) {
    ARROW_ASSIGN_OR_RAISE(partitions, table.catalog->ListPartitions(table.name));
  } else {
    ARROW_ASSIGN_OR_RAISE(files::PartitionTree tree, files::ListPartitionDirectories(table));
    partitions = std::move(tree.partitions);
  }
  for (const auto& [key, value] : selection) {
    std::erase_if(partitions, [&](const Partition& partition) {
      return Canonical(table, key, partition.values[key]).ValueOr("") != value;
    });
  }
  return partitions;
}

Status NoMatch(const FileTable& table, const sql::PartitionSpec& spec) {
  return ErrorAt(spec[0].key.span, "table '{}' has no such partition; SHOW PARTITIONS lists them",
                 table.name.ToString());
}

Result<PartitionValues> ReadWholeSpec(const FileTable& table, const sql::PartitionSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const Selection selection, ReadSpec(table, spec));
  if (selection.size() != table.partition_columns.size()) {
    return ErrorAt(spec[0].key.span, "a partition of '{}' needs a value for each of ({})",
                   table.name.ToString(), fmt::join(table.partition_keys(), ", "));
  }
  PartitionValues values;
  for (const auto& [key, value] : selection) values.push_back(value);
  ARROW_RETURN_NOT_OK(Locate(files::CheckPartitionValues(table, values), spec[0].key.span));
  return values;
}

Status AddMissing(const FileTable& table, const std::vector<Partition>& known) {
  std::set<PartitionValues> known_values;
  for (const Partition& partition : known) known_values.insert(partition.values);
  ARROW_ASSIGN_OR_RAISE(files::PartitionTree tree, files::ListPartitionDirectories(table));
  std::erase_if(tree.partitions, [&](const Partition& partition) {
    if (known_values.contains(partition.values)) return true;
    const bool valid = files::ParsePartitionValues(table, {partition.values}).ok() &&
                       files::CheckPartitionValues(table, partition.values).ok();
    if (!valid) tree.strays.push_back(partition.storage.location);
    return !valid;
  });
  if (!tree.strays.empty()) {
    LogWarning("table {}: passed over {} that no partition can hold, such as {}",
               table.name.ToString(), Count(std::ssize(tree.strays), "path"), tree.strays[0]);
  }
  ARROW_RETURN_NOT_OK(table.catalog->AddPartitions(table.name, tree.partitions));
  LogInfo("table {}: added {}", table.name.ToString(),
          Count(std::ssize(tree.partitions), "partition"));
  return Status::OK();
}

Status DropVanished(const FileTable& table, const std::vector<Partition>& known) {
  int64_t dropped = 0;
  for (const Partition& partition : known) {
    ARROW_ASSIGN_OR_RAISE(const auto found, table.storage->Stat(partition.storage.location));
    if (found) continue;
    ARROW_RETURN_NOT_OK(table.catalog->DropPartition(table.name, partition.values));
    ++dropped;
  }
  LogInfo("table {}: dropped {}", table.name.ToString(), Count(dropped, "partition"));
  return Status::OK();
}

// Hudi's timeline would go on naming the files.
Status CheckMayDeleteFiles(const ResolvedTable& table) {
  if (table.definition.is_external || !IsHudiTable(table.definition)) return Status::OK();
  return Error(
      "'{}' is a Hudi table, which this statement would damage; declare it with 'connector' = "
      "'hudi' and 'path' = '{}', and use INSERT OVERWRITE on that",
      table.name.name.ToString(), table.definition.hive->location);
}

// Hidden names stay: they are jobs' checkpoints, and files that are not in the table yet.
Status DeleteVisibleFiles(Storage& storage, const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> entries, storage.List(directory));
  for (const FileInfo& entry : entries) {
    if (!IsHiddenName(BaseName(entry.uri))) ARROW_RETURN_NOT_OK(storage.Delete(entry.uri));
  }
  return entries.empty() ? Status::OK() : storage.SyncDirectory(directory);
}

}  // namespace

Status ChangePartitions(const sql::AlterTable::AddPartitions& add, const ResolvedTable& table,
                        const PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(const FileTable files, Describe(table, context));
  std::vector<Partition> partitions;
  for (const auto& [spec, location] : add.partitions) {
    ARROW_ASSIGN_OR_RAISE(const PartitionValues values, ReadWholeSpec(files, spec));
    partitions.push_back({.values = values, .storage = {.location = location}});
    if (add.if_not_exists || context.dry_run) continue;
    ARROW_ASSIGN_OR_RAISE(const auto old, files.catalog->FindPartitions(files.name, {values}));
    if (old.empty()) continue;
    return ErrorAt(spec[0].key.span, "table '{}' already has partition {}; add IF NOT EXISTS",
                   files.name.ToString(), files.PartitionName(values));
  }
  return files.catalog->AddPartitions(files.name, partitions);
}

Status ChangePartitions(const sql::AlterTable::DropPartitions& drop, const ResolvedTable& table,
                        const PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(const FileTable files, Describe(table, context));
  ARROW_RETURN_NOT_OK(CheckMayDeleteFiles(table));
  std::set<PartitionValues> dropped;
  for (const sql::PartitionSpec& spec : drop.partitions) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<Partition> partitions, Select(files, spec));
    if (partitions.empty() && !drop.if_exists && !context.dry_run) return NoMatch(files, spec);
    for (const Partition& partition : partitions) dropped.insert(partition.values);
  }
  for (const PartitionValues& values : dropped) {
    ARROW_RETURN_NOT_OK(files.catalog->DropPartition(files.name, values));
  }
  return Status::OK();
}

Status ChangePartitions(const sql::AlterTable::RepairPartitions& repair, const ResolvedTable& table,
                        const PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(const FileTable files, Describe(table, context));
  if (context.dry_run || !files.is_partitioned()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::vector<Partition> known, Select(files, {}));
  if (repair.add) ARROW_RETURN_NOT_OK(AddMissing(files, known));
  return repair.drop ? DropVanished(files, known) : Status::OK();
}

Result<std::vector<std::string>> ListPartitionNames(const ResolvedTable& table,
                                                    const sql::PartitionSpec& spec,
                                                    const PlanContext& context) {
  const TableDefinition& definition = table.definition;
  if (definition.partition_keys.empty()) {
    return Error("{} '{}' is not partitioned", KindOf(definition), table.name.name.ToString());
  }
  const TableContext use{.table = table, .settings = context.settings, .storage = context.storage};
  ARROW_ASSIGN_OR_RAISE(const FileTable files,
                        IsFilesystemTable(definition)
                            ? files::DescribeFilesystemTable(use, PhysicalColumns(definition))
                            : Describe(table, context));
  ARROW_ASSIGN_OR_RAISE(const std::vector<Partition> partitions, Select(files, spec));
  std::vector<std::string> names;
  for (const Partition& partition : partitions)
    names.push_back(files.PartitionName(partition.values));
  std::ranges::sort(names);
  return names;
}

Status Run(const sql::Truncate& truncate, PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(const ResolvedTable table, GetTable(truncate.table, context));
  ARROW_ASSIGN_OR_RAISE(const FileTable files,
                        Locate(Describe(table, context), truncate.table.span));
  if (table.definition.is_external) {
    return ErrorAt(truncate.table.span, "'{}' is an external table, whose files are never deleted",
                   files.name.ToString());
  }
  ARROW_RETURN_NOT_OK(Locate(CheckMayDeleteFiles(table), truncate.table.span));
  std::vector<Partition> partitions = {{.storage = {.location = files.location}}};
  if (files.is_partitioned() || !truncate.partition.empty()) {
    ARROW_ASSIGN_OR_RAISE(partitions, Select(files, truncate.partition));
  }
  if (context.dry_run) return Status::OK();
  if (partitions.empty() && !truncate.partition.empty()) return NoMatch(files, truncate.partition);
  std::vector<PartitionValues> emptied;
  for (const Partition& partition : partitions) {
    ARROW_RETURN_NOT_OK(DeleteVisibleFiles(*files.storage, partition.storage.location));
    emptied.push_back(partition.values);
  }
  // A job may have files in partitions that still wait to be registered, and it starts over.
  if (files.is_partitioned() && truncate.partition.empty()) {
    ARROW_ASSIGN_OR_RAISE(const files::PartitionTree tree, files::ListPartitionDirectories(files));
    for (const Partition& partition : tree.partitions) {
      ARROW_RETURN_NOT_OK(DeleteVisibleFiles(*files.storage, partition.storage.location));
    }
  }
  return files.catalog->InvalidateStatistics(files.name, emptied);
}

}  // namespace inlet::statements
