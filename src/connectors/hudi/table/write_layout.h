// A write layout says how a sink's rows are keyed, partitioned and merged. It is the DDL, resolved
// against the stored table.
#pragma once

#include "connectors/hudi/table/hudi_table.h"
#include "hudi/files/schema.h"
#include "hudi/timeline/table_config.h"
#include "hudi/write/keys/key_config.h"

namespace inlet::hudi {

/// Every table that Inlet has made records its changelog mode under this key.
inline constexpr const char* kStoredChangelog = "inlet.changelog.enabled";

struct WriteLayout {
  /// The stored table, or else the one to create.
  Table table;
  bool exists = false;
  /// With the DDL's new columns, and with the operation column in changelog mode.
  TableSchema schema;
  /// The stored schema, if the DDL widens one of its columns.
  std::optional<TableSchema> narrower;
  KeyConfig keys;
  /// This says whether an incoming row beats the stored one whatever their ordering values.
  bool overwrites_stored = false;
  /// This says whether the script does not ask for the table's ordering field, and writes a change
  /// stream.
  bool later_row_wins = false;
};

/// Refuses the mistakes that no stored table could put right. Touches no file.
Status CheckDeclaredLayout(const HudiTable& table);

/// Returns what `hoodie.properties` says of a table that is created from this DDL. Touches no file.
Result<TableConfig> NewTableConfig(const HudiTable& table);

/// Reads the stored table, if there is one. It fills in what the DDL omits. A conflict with it, a
/// changed column, and a table that cannot be written safely are refused by name. Changes nothing.
/// The result points to the table's storage.
Result<WriteLayout> ResolveWriteLayout(const HudiTable& table);

/// Tells of a new table's timestamps that Spark's writers would misread. Flink reads no other form
/// as a TIMESTAMP(3), so only the script can choose one.
void NoteMillisecondColumns(const WriteLayout& layout);

/// Returns the table with the stored columns that its DDL lacks.
Result<HudiTable> WithStoredColumns(HudiTable table);

}  // namespace inlet::hudi
