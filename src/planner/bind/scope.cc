#include "planner/bind/scope.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace inlet::planner {
namespace {

Status Ambiguous(const NamedColumn& one, const NamedColumn& other) {
  if (one.table.empty() || other.table.empty() || one.table == other.table) {
    return Error("column '{}' is ambiguous; give the two columns different names with AS",
                 one.name);
  }
  return Error("column '{0}' is ambiguous; write {1}.{0} or {2}.{0}", one.name, one.table.back(),
               other.table.back());
}

}  // namespace

bool SameName(std::string_view left, std::string_view right, bool any_case) {
  return any_case ? EqualsIgnoreCase(left, right) : left == right;
}

bool NamedColumn::IsIn(std::span<const std::string> qualifier, bool any_case) const {
  if (qualifier.empty()) return !needs_table;
  return qualifier.size() <= table.size() &&
         std::equal(qualifier.rbegin(), qualifier.rend(), table.rbegin(),
                    [&](const auto& a, const auto& b) { return SameName(a, b, any_case); });
}

Result<ColumnMatch> FindInScope(const Scope& scope, const std::vector<std::string>& path,
                                bool any_case) {
  for (size_t parts = std::min<size_t>(path.size(), 4); parts > 0; --parts) {
    const NamedColumn* found = nullptr;
    for (const NamedColumn& column : scope) {
      if (!SameName(column.name, path[parts - 1], any_case)) continue;
      if (!column.IsIn(std::span(path).first(parts - 1), any_case)) continue;
      if (found != nullptr) return Ambiguous(*found, column);
      found = &column;
    }
    if (found != nullptr) return ColumnMatch{found, parts};
  }
  return ColumnMatch{};
}

Status UnknownColumn(const Scope& scope, const std::vector<std::string>& path) {
  std::vector<std::string> names;
  std::vector<std::string> of_table;
  for (const NamedColumn& column : scope) {
    names.push_back(column.name);
    if (path.size() == 1 || column.table.empty()) continue;
    names.push_back(column.table.back());
    if (column.table.back() == path[0]) of_table.push_back(column.name);
  }
  if (!of_table.empty()) {
    return Error("unknown column '{}' in '{}'{}", path[1], path[0], DidYouMean(path[1], of_table));
  }
  return Error("unknown {} '{}'{}", path.size() == 1 ? "column" : "table or column", path[0],
               DidYouMean(path[0], names));
}

Expressions ValuesOf(const Scope& scope) {
  Expressions values;
  for (const NamedColumn& column : scope) values.push_back(column.value);
  return values;
}

ExpressionPtr AsNullable(const ExpressionPtr& column) {
  return MakeColumn(column->column(), column->type().WithNullable(true), column->name());
}

void MakeNamesUnique(Scope& scope) {
  std::map<std::string, int> next_suffix;
  for (NamedColumn& column : scope) {
    const std::string stem = column.name;
    while (!next_suffix.emplace(column.name, 0).second) {
      column.name = stem + std::to_string(next_suffix[stem]++);
    }
  }
}

Status RenameColumns(Scope& scope, const std::vector<sql::Identifier>& names) {
  if (names.empty()) return Status::OK();
  if (names.size() != scope.size()) {
    return ErrorAt(names.front().span, "the list has {}, but the table has {}",
                   Count(std::ssize(names), "name"), Count(std::ssize(scope), "column"));
  }
  std::set<std::string> seen;
  for (size_t index = 0; index < names.size(); ++index) {
    const auto& [name, span] = names[index];
    if (!seen.insert(name).second) return ErrorAt(span, "the list names '{}' twice", name);
    scope[index].name = name;
  }
  return Status::OK();
}

}  // namespace inlet::planner
