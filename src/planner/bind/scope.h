#pragma once

#include <span>
#include <string>
#include <vector>

#include "planner/plan.h"
#include "sql/expression.h"

namespace inlet::planner {

/// A NamedColumn is a column as a query can name it.
struct NamedColumn {
  /// The table is an alias, or a catalog, a database and a table. Any suffix qualifies the column.
  std::vector<std::string> table;
  std::string name;
  /// The value is a column of the plan.
  ExpressionPtr value;
  /// The sides of a USING column are reached only through their tables.
  bool needs_table = false;

  bool IsIn(std::span<const std::string> qualifier, bool any_case) const;
};

using Scope = std::vector<NamedColumn>;

struct Relation {
  NodePtr node;
  Scope columns;
};

struct ColumnMatch {
  /// The column is null if none matches.
  const NamedColumn* column = nullptr;
  /// The column takes this many parts of the name. The rest are fields.
  size_t parts = 0;
};

/// Fails if two columns match.
Result<ColumnMatch> FindInScope(const Scope& scope, const std::vector<std::string>& path,
                                bool any_case);
/// Returns the error for a name that matches nothing, with the nearest one that would.
Status UnknownColumn(const Scope& scope, const std::vector<std::string>& path);

bool SameName(std::string_view left, std::string_view right, bool any_case);
Expressions ValuesOf(const Scope& scope);
/// Returns the column as nullable, as on the padded side of an outer join.
ExpressionPtr AsNullable(const ExpressionPtr& column);
/// Renames repeated columns as Flink does: the second `id` becomes `id0`.
void MakeNamesUnique(Scope& scope);
/// Gives the columns the names of an alias's list, unless that is empty.
Status RenameColumns(Scope& scope, const std::vector<sql::Identifier>& names);

}  // namespace inlet::planner
