// These convert between a Hive table's storage and the way that each dialect describes it.
#pragma once

#include "catalog/table.h"
#include "sql/ast.h"

namespace inlet::statements {

/// Changes only what the clauses name.
Status ApplyHiveClauses(const sql::HiveClauses& clauses, HiveStorage& storage);

/// Adds the options to the table's. With 'connector'='hive' it becomes a Hive table, whose storage
/// takes the keys that stand for Hive's clauses in the default dialect, such as
/// `hive.location-uri`.
Status ApplyOptions(const Properties& options, TableDefinition& table);
/// Reverses ApplyOptions, for a Hive table.
Properties OptionsWithStorage(const TableDefinition& table);

}  // namespace inlet::statements
