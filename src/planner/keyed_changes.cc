#include "planner/keyed_changes.h"

#include <algorithm>

#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

const ScannedTable* UpsertsWithoutColumn(const Node& node, ColumnId id) {
  const size_t index = std::ranges::find(node.defines, id) - node.defines.begin();
  if (const Scan* scan = node.As<Scan>()) {
    const TableDefinition& table = scan->table->definition();
    if (!scan->table->traits.omits_old_rows || table.primary_key.empty()) return nullptr;
    const std::string& name = table.columns[scan->positions[index]].name;
    const bool is_carried = std::ranges::count(table.primary_key, name) > 0 ||
                            std::ranges::count(table.partition_keys, name) > 0;
    return is_carried ? nullptr : scan->table.get();
  }
  if (const Union* all = node.As<Union>()) {
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      const ScannedTable* table =
          UpsertsWithoutColumn(*node.inputs[input], all->columns[input][index]);
      if (table != nullptr) return table;
    }
    return nullptr;
  }
  const Compute* compute = node.As<Compute>();
  if (index < node.defines.size()) {
    return compute != nullptr ? UpsertsWithout(*node.inputs[0], *compute->values[index]) : nullptr;
  }
  // The other steps read the rows that are left at the end, and give no deletes.
  const bool passes_changes = compute != nullptr || node.As<Filter>() != nullptr ||
                              node.As<Unnest>() != nullptr || node.As<Windows>() != nullptr;
  return passes_changes ? UpsertsWithoutColumn(*node.inputs[0], id) : nullptr;
}

}  // namespace

const ScannedTable* UpsertsWithout(const Node& node, const Expression& value) {
  for (const ColumnId id : value.UsedColumns()) {
    if (const ScannedTable* table = UpsertsWithoutColumn(node, id)) return table;
  }
  return nullptr;
}

}  // namespace inlet::planner
