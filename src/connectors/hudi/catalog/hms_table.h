// A table of Hudi's catalog as a record of the metastore.
#pragma once

#include <hive_metastore_types.h>

#include "connectors/hudi/catalog/catalog_table.h"

namespace inlet::hudi {

/// Adds the options that HoodieHiveCatalog does: the record key, and Hive sync.
void AddHmsOptions(TableDefinition& table);

/// Writes a complete table over a new or a stored record. `old` has the options to take out.
Status EncodeHmsTable(const TableDefinition& table, const TableOnDisk& foreseen,
                      const Properties& old, hms::Table& record);

/// Reads the record of a Hudi table, whether a catalog, Spark or Hive sync made it.
Result<TableDefinition> DecodeHmsTable(const hms::Table& record, Storage& storage);

}  // namespace inlet::hudi
