#pragma once

#include <map>
#include <string>
#include <vector>

#include "planner/planning.h"

namespace inlet::planner {

struct BoundInsert {
  const sql::Insert* syntax = nullptr;
  TableContext table;
  NodePtr query;
  /// These are the table's physical columns, then the metadata that is written.
  std::vector<Column> columns;
  /// Each of those columns has a value here, over the query's columns, that can be assigned to it.
  Expressions values;
  std::map<std::string, std::string> static_partition;
  /// Whether columns that a source gains are added to the table.
  bool takes_added_columns = false;
  /// These are the INSERT's position in the statement, and a text that identifies its query and
  /// what that is built on.
  size_t index = 0;
  std::string fingerprint;
};

Result<BoundInsert> BindInsert(Planning& planning, const sql::Insert& insert);

}  // namespace inlet::planner
