#pragma once

#include "planner/planning.h"

namespace inlet::planner {

/// TableExpressions holds a table's computed columns and watermark. They read its columns by
/// position.
struct TableExpressions {
  /// Each column has an expression. For one that is not computed, it is the column itself.
  Expressions columns;
  /// The watermark is null if the table has none.
  ExpressionPtr watermark;
};

Result<TableExpressions> BindTableExpressions(Planning& planning, const TableDefinition& table,
                                              const TableSyntax& syntax);

/// Returns those of the table's expressions that this run has declared, so that a row's error can
/// point into the script.
TableSyntax FindDeclaredSyntax(const Planning& planning, const ResolvedTable& table);

}  // namespace inlet::planner
