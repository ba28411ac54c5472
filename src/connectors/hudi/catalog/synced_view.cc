#include "connectors/hudi/catalog/synced_view.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "connectors/hudi/catalog/catalog_table.h"
#include "connectors/hudi/sync/hive_record.h"
#include "connectors/hudi/table/options.h"

namespace inlet::hudi {

bool IsReadOptimized(const HiveStorage& storage) {
  const auto said = storage.serde_parameters.find(kReadOptimizedParameter);
  if (said != storage.serde_parameters.end()) return EqualsIgnoreCase(said->second, "true");
  return storage.input_format.ends_with("HoodieParquetInputFormat") ||
         storage.input_format.ends_with("HoodieInputFormat");
}

Result<TableDefinition> DescribeSyncedView(const ResolvedTable& view, Storage& storage) {
  const TableDefinition& hive = view.definition;
  const std::string& location = hive.hive->location;
  ARROW_ASSIGN_OR_RAISE(const auto found, FindTableOnDisk(storage, location));
  // An earlier statement of the script may yet create it. If none does, the read says so.
  const TableOnDisk stored = found.value_or(TableOnDisk());
  TableDefinition table{.options = {{"connector", "hudi"}, {option::kPath.name, location}}};
  if (stored.config.type == TableType::kMergeOnRead && IsReadOptimized(*hive.hive)) {
    table.options.Set(option::kQueryType.name, "read_optimized");
  }
  const Fields fields = stored.schema ? stored.schema->fields() : Fields();
  for (Column column : hive.columns) {
    const auto field = std::ranges::find_if(
        fields, [&](const Field& each) { return EqualsIgnoreCase(each.name, column.name); });
    if (field != fields.end()) {
      column.name = field->name;
      column.type = field->type;
    } else if (stored.schema && std::ranges::count(hive.partition_keys, column.name) > 0) {
      LogNotice(
          "{}: partition key '{}' is no column of the Hudi table, and is left out; "
          "_hoodie_partition_path has its value",
          view.name.name.ToString(), column.name);
      continue;
    } else if (column.type.is_timestamp()) {
      column.type.precision = 6;
    }
    table.columns.push_back(std::move(column));
  }
  AdoptKeys(stored.config.key_fields, stored.config.partition_fields, table);
  return table;
}

}  // namespace inlet::hudi
