#include "connectors/mysql/snapshot/progress.h"

#include <algorithm>

#include "connectors/mysql/table_options.h"

namespace inlet::mysql {

std::vector<Column> SnapshotKey(const Capture& capture, const Definition& definition) {
  const std::vector<Column> key = definition.Key();
  const std::optional<size_t> chosen = definition.Find(capture.chunk_key_column);
  if (!key.empty() || !chosen || definition.columns[*chosen].nullable) return key;
  return {definition.columns[*chosen]};
}

Result<TableProgress> PlanSnapshot(Connection& connection, const Capture& capture,
                                   const TableId& table, const Definition& definition) {
  TableProgress progress{.key = SnapshotKey(capture, definition),
                         .is_unique = !definition.Key().empty()};
  if (progress.key.empty() && !capture.may_lack_key) {
    return Error("{} has no primary key; add one, or set '{}' to an indexed NOT NULL column",
                 table.ToString(), kChunkKeyColumn.name);
  }
  for (const Column& column : progress.key) {
    const Kind kind = column.kind();
    if (kind != Kind::kUnknown && kind != Kind::kJson && kind != Kind::kGeometry) continue;
    return Error(
        "{} has a key of type {}, which is not supported; start with 'scan.startup.mode' "
        "= 'latest-offset' to read only its changes",
        table.ToString(), column.TypeText());
  }
  ARROW_ASSIGN_OR_RAISE(progress.size, EstimateSize(connection, table));
  return progress;
}

}  // namespace inlet::mysql
