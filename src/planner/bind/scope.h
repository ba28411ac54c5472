#pragma once

#include <span>
#include <string>
#include <vector>

#include "planner/plan.h"
#include "sql/expression.h"

namespace inlet::planner {

/// A column as a query can name it.
struct NamedColumn {
  /// An alias, or a catalog, a database and a table. Any end of it qualifies the column.
  std::vector<std::string> table;
  std::string name;
  /// A column of the plan.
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
  /// Null if there is none.
  const NamedColumn* column = nullptr;
  /// How many parts of the name it takes. The rest are fields.
  size_t parts = 0;
};

/// Fails if two columns match.
Result<ColumnMatch> FindInScope(const Scope& scope, const std::vector<std::string>& path,
                                bool any_case);
/// The error for a name that matches nothing, with the nearest one that would.
Status UnknownColumn(const Scope& scope, const std::vector<std::string>& path);

bool SameName(std::string_view left, std::string_view right, bool any_case);
Expressions ValuesOf(const Scope& scope);
/// As on the far side of an outer join.
ExpressionPtr AsNullable(const ExpressionPtr& column);
/// As Flink does: the second `id` becomes `id0`.
void MakeNamesUnique(Scope& scope);
/// Gives the columns the names of an alias's list, unless that is empty.
Status RenameColumns(Scope& scope, const std::vector<sql::Identifier>& names);

}  // namespace inlet::planner
