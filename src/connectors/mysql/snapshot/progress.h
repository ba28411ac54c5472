#pragma once

#include <cstdint>
#include <vector>

#include "connectors/mysql/snapshot/key.h"
#include "connectors/mysql/source_spec.h"
#include "mysql/client/dictionary.h"

namespace inlet::mysql {

/// What is left of one table's snapshot. It is dropped when nothing is.
struct TableProgress {
  /// The columns that the ranges are of.
  std::vector<Column> key;
  bool is_unique = true;
  /// Not read yet. In order, and apart.
  std::vector<KeyRange> ranges = {{}};
  TableSize size;
  int64_t rows_read = 0;
};

/// For a table none of which has been read. Fails if it has nothing to cut it by.
Result<TableProgress> PlanSnapshot(Connection& connection, const Capture& capture,
                                   const TableId& table, const Definition& definition);

/// The columns that a snapshot of the table would go by. May be none.
std::vector<Column> SnapshotKey(const Capture& capture, const Definition& definition);

}  // namespace inlet::mysql
