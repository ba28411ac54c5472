#include "connectors/jdbc/database/stored_table.h"

#include <algorithm>

#include "base/text.h"

namespace inlet::jdbc {

Result<StoredColumn> StoredTable::FindColumn(const std::string& declared) const {
  // Flink does not quote PostgreSQL's names, so its scripts put the quotes into them.
  const bool is_quoted =
      declared.size() > 2 && declared.starts_with('"') && declared.ends_with('"');
  for (const std::string& spelling :
       {declared, is_quoted ? declared.substr(1, declared.size() - 2) : ToLower(declared)}) {
    for (const StoredColumn& column : columns) {
      if (column.name == spelling) return column;
    }
  }
  std::vector<std::string> names;
  for (const StoredColumn& column : columns) {
    if (EqualsIgnoreCase(column.name, declared)) return column;
    names.push_back(column.name);
  }
  return Error("table {} has no column '{}'{}", Excerpt(sql_name), Excerpt(declared),
               DidYouMean(declared, names));
}

Result<std::vector<StoredColumn>> StoredTable::FindColumns(const Fields& declared) const {
  std::vector<StoredColumn> found;
  for (const Field& field : declared) {
    ARROW_ASSIGN_OR_RAISE(found.emplace_back(), FindColumn(field.name));
  }
  return found;
}

Result<bool> StoredTable::HasKey(const std::vector<std::string>& declared) const {
  std::vector<std::string> names;
  for (const std::string& name : declared) {
    ARROW_ASSIGN_OR_RAISE(const StoredColumn column, FindColumn(name));
    names.push_back(column.name);
  }
  return std::ranges::any_of(
      keys, [&](const UniqueKey& key) { return std::ranges::is_permutation(key.columns, names); });
}

}  // namespace inlet::jdbc
