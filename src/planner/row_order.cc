#include "planner/row_order.h"

#include <algorithm>

namespace inlet::planner {
namespace {

bool SumsDoubles(const AggregateCall& call) {
  return call.reduction == Reduction::kSum && call.type.id == TypeId::kDouble;
}

/// Returns whether the manual promises the step the order of its input: collections, first and
/// last values, sums of FLOAT, the first rows of a table, and the order of arrival among rows of
/// one time.
bool IsPromisedInputOrder(const Columns& columns, const Node& node) {
  if (const auto* aggregate = node.As<Aggregate>()) {
    return std::ranges::any_of(aggregate->calls, DependsOnOrder);
  }
  if (const auto* sort = node.As<Sort>()) {
    if (sort->order.empty()) return FindNode(*node.inputs[0], KeepsState) == nullptr;
    return columns.role(sort->order[0].column) == Role::kProcessingTime;
  }
  const auto* over = node.As<Over>();
  if (over == nullptr) return false;
  if (over->order.empty()) {
    return std::ranges::any_of(over->calls, DependsOnOrder, &OverCall::aggregate);
  }
  return columns.IsTimeAttribute(over->order[0].column);
}

/// Returns whether SQL allows the step several results, of which the order of its input picks one.
bool MayVary(const Node& node) {
  if (const auto* aggregate = node.As<Aggregate>()) {
    return std::ranges::any_of(aggregate->calls, SumsDoubles);
  }
  const auto* sort = node.As<Sort>();
  return sort != nullptr ? sort->limit || sort->offset > 0 : node.As<Over>() != nullptr;
}

}  // namespace

bool KeepsState(const Node& node) {
  return node.As<Aggregate>() != nullptr || node.As<Over>() != nullptr ||
         node.As<Join>() != nullptr || node.As<Sort>() != nullptr || node.stream.is_continuous;
}

void CountScans(Planning& planning, const Node& node) {
  if (const Scan* scan = node.As<Scan>()) ++planning.scan_counts[scan->table.get()];
  for (const NodePtr& input : node.inputs) CountScans(planning, *input);
}

// A view that is used twice, or the outer side of a correlated subquery, is computed twice. Both
// must give the same rows. A step can have such a twin only if all its tables are scanned again.
bool NeedsSerialInput(const Planning& planning, const Node& node) {
  if (node.stream.is_continuous) return node.stream.is_bounded;
  if (IsPromisedInputOrder(planning.columns, node)) return true;
  return MayVary(node) && FindNode(node, [&](const Node& each) {
                            const Scan* scan = each.As<Scan>();
                            return scan != nullptr &&
                                   planning.scan_counts.at(scan->table.get()) == 1;
                          }) == nullptr;
}

}  // namespace inlet::planner
