#include "planner/optimize.h"
#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

/// Drops the columns that a step defines and nothing needs.
struct DefinitionPruner {
  std::vector<bool> kept;

  template <typename T>
  void Keep(std::vector<T>& items) const {
    std::vector<T> rest;
    for (size_t index = 0; index < items.size(); ++index) {
      if (kept[index]) rest.push_back(std::move(items[index]));
    }
    items = std::move(rest);
  }

  /// False for a step that always gives all its columns.
  bool Apply(Node& node) const {
    if (auto* scan = std::get_if<Scan>(&node.step)) {
      Keep(scan->positions);
    } else if (auto* values = std::get_if<Values>(&node.step)) {
      for (Expressions& row : values->rows) Keep(row);
    } else if (auto* compute = std::get_if<Compute>(&node.step)) {
      Keep(compute->values);
    } else if (auto* all = std::get_if<Union>(&node.step)) {
      for (ColumnIds& columns : all->columns) Keep(columns);
    } else if (auto* aggregate = std::get_if<Aggregate>(&node.step)) {
      Keep(aggregate->calls);
    } else if (auto* over = std::get_if<Over>(&node.step)) {
      Keep(over->calls);
    } else {
      const Rank* rank = node.As<Rank>();
      return rank != nullptr && rank->kind != Rank::Kind::kNumberCopies;
    }
    return true;
  }
};

/// Returns the key of a scan whose changes may have to be normalised, which needs it.
ColumnIds KeyToKeep(const Node& node) {
  const Scan* scan = node.As<Scan>();
  if (scan == nullptr || !scan->table->is_applied_by_key()) return {};
  return FindScanned(node, scan->table->key).value_or(ColumnIds());
}

}  // namespace

NodePtr Prune(const Node& original, const ColumnSet& needed) {
  Node node = original;
  DefinitionPruner pruner;
  const ColumnIds key = KeyToKeep(node);
  for (const ColumnId id : node.defines)
    pruner.kept.push_back(needed.contains(id) || std::ranges::count(key, id) > 0);
  if (pruner.Apply(node)) pruner.Keep(node.defines);
  if (node.defines.empty() && (node.As<Compute>() != nullptr || node.As<Over>() != nullptr)) {
    return Prune(*node.inputs[0], needed);
  }
  node.outputs.assign(needed.begin(), needed.end());

  ColumnSet below = needed;
  for (const ColumnId id : node.defines) below.erase(id);
  below.merge(Reads(node));
  if (const auto* all = node.As<Union>()) {
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      const ColumnIds& ids = all->columns[input];
      node.inputs[input] = Prune(*node.inputs[input], ColumnSet(ids.begin(), ids.end()));
    }
  } else if (node.As<Join>() != nullptr) {
    const ColumnSet left = Provides(*node.inputs[0]);
    ColumnSet of_left;
    ColumnSet of_right;
    for (const ColumnId id : below) (left.contains(id) ? of_left : of_right).insert(id);
    node.inputs = {Prune(*node.inputs[0], of_left), Prune(*node.inputs[1], of_right)};
  } else if (!node.inputs.empty()) {
    node.inputs[0] = Prune(*node.inputs[0], below);
  }
  return MakeNode(std::move(node));
}

NodePtr Prune(const Node& node, const Expressions& needed) {
  ColumnSet ids;
  for (const ExpressionPtr& value : needed) ids.merge(value->UsedColumns());
  return Prune(node, ids);
}

}  // namespace inlet::planner
