#include "connectors/mysql/source_spec.h"

#include <algorithm>

#include "base/utf8.h"

namespace inlet::mysql {

std::optional<TableId> OriginalOf(const TableId& table) {
  constexpr std::string_view kEndings[] = {"_gho", "_ghc", "_del", "_new", "_old"};
  const std::string_view name = table.table;
  const auto ends_name = [&](std::string_view ending) { return name.ends_with(ending); };
  if (name.size() < 6 || name[0] != '_' || std::ranges::none_of(kEndings, ends_name)) {
    return std::nullopt;
  }
  return TableId{table.database, std::string(name.substr(1, name.size() - 5))};
}

bool Capture::Matches(const TableId& table) const {
  if (const std::optional<TableId> original = OriginalOf(table); original && Matches(*original)) {
    return false;
  }
  const std::string name = table.database + "." + table.table;
  const bool is_system = table.database == "mysql" || table.database == "sys";
  return !is_system && IsValidUtf8(name) && pattern.Find(name).ValueOr(std::nullopt).has_value();
}

bool Capture::Declares(std::string_view column) const {
  return std::ranges::any_of(declared_names,
                             [&](const std::string& name) { return SameColumnName(name, column); });
}

bool Capture::Reads(std::string_view column) const {
  return std::ranges::any_of(
      columns, [&](const Field& field) { return SameColumnName(field.name, column); });
}

bool SourceSpec::Captures(const TableId& table) const {
  return std::ranges::any_of(captures, [&](const Capture& each) { return each.Matches(table); });
}

}  // namespace inlet::mysql
