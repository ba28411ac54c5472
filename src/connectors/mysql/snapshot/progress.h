#pragma once

#include <cstdint>
#include <vector>

#include "connectors/mysql/snapshot/key.h"
#include "connectors/mysql/source_spec.h"
#include "mysql/client/dictionary.h"

namespace inlet::mysql {

/// A table's progress is what is left of its snapshot. It is dropped when nothing is.
struct TableProgress {
  /// The ranges are of these columns. Without any, the table is one chunk.
  std::vector<Column> key;
  bool is_unique = true;
  /// These ranges have yet to be read. They are in order, and do not overlap.
  std::vector<KeyRange> ranges = {{}};
  TableSize size;
  int64_t rows_read = 0;
};

/// Returns the progress of a table whose snapshot has not begun. Fails if it has no column to cut
/// it into chunks by.
Result<TableProgress> PlanSnapshot(Connection& connection, const Capture& capture,
                                   const TableId& table, const Definition& definition);

/// Returns the columns that a snapshot of the table would go by. May be none.
std::vector<Column> SnapshotKey(const Capture& capture, const Definition& definition);

}  // namespace inlet::mysql
