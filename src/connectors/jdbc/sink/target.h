#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/jdbc/jdbc_table.h"
#include "connectors/refused_rows.h"

namespace inlet::jdbc {

/// A target is a planned write to a table. The sink, its writers and its committer share it.
struct Target {
  bool is_keyed() const { return !key.empty(); }

  JdbcTable table;
  /// This is the table's name in the script, for messages.
  std::string declared_name;
  /// The rows have this schema. It ends with the row kind if they are changes.
  std::shared_ptr<arrow::Schema> schema;
  /// These are the names of the primary key's columns, and their positions.
  std::vector<std::string> key;
  std::vector<int> key_positions;
  bool takes_changes = false;
  bool is_bounded = false;
  /// If so, rows wait in files until their checkpoint is saved. If not, they are written at once.
  bool is_exactly_once = false;
  std::string commit_table;
  int64_t max_retries = 0;
  std::shared_ptr<Storage> storage;
  RefusedRows refused_rows;
};

}  // namespace inlet::jdbc
