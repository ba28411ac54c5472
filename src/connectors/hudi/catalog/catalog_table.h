// What both modes of Hudi's catalog do with a table's definition.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/flink_schema.h"
#include "catalog/table.h"
#include "hudi/files/schema.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {

/// Where Hudi's catalog keeps what is not an option, among the options.
inline const std::string kKeyColumnsEntry = "pk.columns";
inline const std::string kKeyNameEntry = "pk.constraint.name";
inline const std::string kPartitionColumnsEntry = "partition.columns";
inline const std::string kCommentEntry = "comment";
/// Before what only Inlet keeps: computed columns, the watermark, comments on columns.
inline const std::string kDeclarationPrefix = "inlet.declared.";

/// A TableOnDisk holds what a table's directory says of it.
struct TableOnDisk {
  TableConfig config;
  std::optional<TableSchema> schema;
};
Result<std::optional<TableOnDisk>> FindTableOnDisk(Storage& storage, const std::string& location);

/// Makes these the primary key and the partition keys, unless the table has those, or they are not
/// all its columns.
void AdoptKeys(const std::vector<std::string>& key_fields,
               const std::vector<std::string>& partition_fields, TableDefinition& table);

/// Implements Catalog::CompleteTable. `location` is used unless the table has a `path`.
Result<TableDefinition> CompleteHudiTable(const TableName& name, TableDefinition table,
                                          const std::string& location,
                                          const std::shared_ptr<Storage>& storage);
/// Implements Catalog::CheckChange.
Status CheckHudiChange(const TableName& name, const TableDefinition& from,
                       const TableDefinition& to);

/// Returns the configuration and the schema that a complete table will have once it is written.
/// Fails if there is a table at its path that the definition does not fit. Changes nothing.
Result<TableOnDisk> PredictTable(const TableName& name, const TableDefinition& table,
                                 const std::shared_ptr<Storage>& storage);

/// Returns a complete table's options, and the entries above.
TextMap EncodeHudiTable(const TableDefinition& table);
/// Reverses EncodeHudiTable, also for what Flink or Spark stored. Columns that were added since
/// come last. `entries` must have the `path`. Without any schema the table has no columns.
Result<TableDefinition> DecodeHudiTable(TextMap entries, const std::optional<TableOnDisk>& stored);

/// Returns the error for a statement about partitions, which Hudi's catalog has only as folders.
Status NoPartitionRecords(const TableName& name);
Status NoRenaming(const TableName& name);

}  // namespace inlet::hudi
