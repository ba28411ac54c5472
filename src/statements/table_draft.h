#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "planner/planner.h"

namespace inlet::statements {

/// A TableDraft is a table while a statement defines or changes it. Errors point at what the
/// statement wrote.
struct TableDraft {
  TableDefinition table;
  TableSyntax syntax;

  /// Hive tables ignore the case of column names.
  bool IsSameName(std::string_view left, std::string_view right) const;
  /// Finds a column. A missing one is an error with the nearest name.
  Result<std::vector<Column>::iterator> FindColumn(const sql::Identifier& name);

  /// Returns the column that is defined. The caller inserts it into the table.
  Column Define(const sql::ColumnDefinition& definition);
  /// Sets the watermark and the primary key, if `elements` has them.
  Status SetConstraints(const sql::TableElements& elements);
  Status SetPartitionKeys(const std::vector<sql::Identifier>& keys);

  /// Adds the expressions that the statement wrote to `declared`.
  void RememberExpressions(CatalogManager::DeclaredExpressions& declared) const;

  /// Checks the whole table, and returns it in normal form with the types of its expressions.
  Result<TableDefinition> Finish(PlanContext& context) &&;
};

/// Fails at the second of two that have the same name.
Status CheckDistinct(const std::vector<sql::Identifier>& columns);

}  // namespace inlet::statements
