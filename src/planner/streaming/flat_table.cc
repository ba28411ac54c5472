#include "planner/streaming/flat_table.h"

#include "planner/layout.h"

namespace inlet::planner {

Result<FlatTable> FlatTable::Of(const Planning& planning, const Node& node) {
  if (node.As<Scan>() != nullptr) {
    FlatTable flat{.scan = &node};
    for (const ColumnId id : node.defines) flat.columns[id] = planning.columns[id];
    return flat;
  }
  ARROW_ASSIGN_OR_RAISE(FlatTable flat, Of(planning, *node.inputs[0]));
  if (const auto* filter = node.As<Filter>()) {
    for (const ExpressionPtr& condition : Conjuncts(filter->condition)) {
      ARROW_ASSIGN_OR_RAISE(flat.conditions.emplace_back(), flat.Flatten(condition));
    }
  }
  for (size_t index = 0; index < node.defines.size(); ++index) {
    ARROW_ASSIGN_OR_RAISE(flat.columns[node.defines[index]],
                          flat.Flatten(node.As<Compute>()->values[index]));
  }
  return flat;
}

Term FlatTable::Flatten(const ExpressionPtr& value) const {
  return ReplaceParts(value, [&](const Expression& part) -> Term {
    const auto found =
        part.kind() == Expression::Kind::kColumn ? columns.find(part.column()) : columns.end();
    return found != columns.end() ? found->second : nullptr;
  });
}

Term FlatTable::ByPosition(const ExpressionPtr& value) const {
  const Layout index_of(scan->defines);
  return ReplaceColumns(value, [&](const Expression& column) {
    return MakeColumn(scan->As<Scan>()->positions[index_of(column.column())], column.type(),
                      column.name());
  });
}

}  // namespace inlet::planner
