#include <algorithm>

#include "planner/layout.h"
#include "planner/optimize.h"
#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

/// One operand of an AND.
struct Condition {
  ExpressionPtr value;
  Origin origin;
};
using Conditions = std::vector<Condition>;

void Split(const ExpressionPtr& value, const Origin& origin, Conditions& conditions) {
  for (const ExpressionPtr& operand : Conjuncts(value)) {
    if (operand->Key() != MakeBooleanLiteral(true)->Key()) conditions.push_back({operand, origin});
  }
}

/// Whether an earlier condition may be there to guard it.
bool MayFail(const ExpressionPtr& value) {
  return IsCallOf(*value, "CAST") || IsCallOf(*value, "/") || IsCallOf(*value, "%") ||
         IsCallOf(*value, "MOD") || std::ranges::any_of(value->arguments(), MayFail);
}

/// Takes the conditions whose columns `can_move` accepts out of the list.
Conditions Take(Conditions& conditions, const std::function<bool(const ColumnSet&)>& can_move) {
  Conditions taken;
  for (Condition& condition : std::exchange(conditions, {})) {
    const bool moves =
        condition.value->is_deterministic() && can_move(condition.value->UsedColumns());
    (moves ? taken : conditions).push_back(std::move(condition));
  }
  return taken;
}

Conditions TakeWithin(Conditions& conditions, const ColumnIds& ids) {
  const ColumnSet columns(ids.begin(), ids.end());
  return Take(conditions, [&](const ColumnSet& used) { return Includes(columns, used); });
}

/// Returns the equalities that every operand of some OR has.
Conditions FindImpliedEqualities(const Conditions& conditions) {
  Conditions implied;
  for (const Condition& condition : conditions) {
    if (!IsCallOf(*condition.value, "OR")) continue;
    const Expressions& choices = condition.value->arguments();
    for (const ExpressionPtr& part : Conjuncts(choices[0])) {
      const auto has_it = [&](const ExpressionPtr& choice) {
        return std::ranges::count(Conjuncts(choice), part->Key(), &Expression::Key) > 0;
      };
      if (IsCallOf(*part, "=") && std::ranges::all_of(choices, has_it))
        implied.push_back({part, condition.origin});
    }
  }
  return implied;
}

bool EqualsConstant(const Condition& condition) {
  return IsCallOf(*condition.value, "=") &&
         std::ranges::count(condition.value->arguments(), Expression::Kind::kLiteral,
                            &Expression::kind) == 1;
}

void Append(Conditions& conditions, const Conditions& more) {
  conditions.insert(conditions.end(), more.begin(), more.end());
}

class FilterMover {
 public:
  explicit FilterMover(Planning& planning) : planning_(planning) {}

  /// The rows of the node for which the conditions hold.
  Result<NodePtr> Push(Node node, Conditions conditions) {
    if (const auto* filter = node.As<Filter>()) {
      Conditions all;
      Split(filter->condition, node.origin, all);
      Append(all, conditions);
      return Push(*node.inputs[0], std::move(all));
    }
    if (node.As<Compute>() != nullptr)
      return PushPastCompute(std::move(node), std::move(conditions));
    if (auto* scan = std::get_if<Scan>(&node.step)) {
      ARROW_RETURN_NOT_OK(NoteConditions(node.defines, conditions, *scan));
    } else if (auto* join = std::get_if<Join>(&node.step)) {
      ARROW_RETURN_NOT_OK(PushIntoJoin(node, *join, conditions));
    } else if (node.As<Union>() != nullptr) {
      ARROW_RETURN_NOT_OK(PushIntoUnion(node, TakeWithin(conditions, node.defines)));
    } else if (!node.inputs.empty()) {
      ARROW_ASSIGN_OR_RAISE(node.inputs[0], Push(*node.inputs[0], TakePassing(node, conditions)));
    }
    return Apply(MakeNode(std::move(node)), conditions);
  }

 private:
  Result<NodePtr> Apply(NodePtr node, const Conditions& conditions) const {
    if (conditions.empty()) return node;
    Expressions values;
    for (const Condition& condition : conditions) values.push_back(condition.value);
    ARROW_ASSIGN_OR_RAISE(ExpressionPtr all, planning_.All(values));
    return MakeNode({.step = Filter{std::move(all)},
                     .inputs = {std::move(node)},
                     .origin = conditions[0].origin});
  }

  static Conditions TakePassing(const Node& node, Conditions& conditions) {
    if (const auto* aggregate = node.As<Aggregate>()) {
      return aggregate->keys.empty() ? Conditions() : TakeWithin(conditions, aggregate->keys);
    }
    if (const auto* over = node.As<Over>()) return TakeWithin(conditions, over->partition);
    if (const auto* sessions = node.As<Sessions>()) return TakeWithin(conditions, sessions->keys);
    if (const auto* match = node.As<Match>())
      return match->keys.empty() ? Conditions() : TakeWithin(conditions, match->keys);
    if (const auto* sort = node.As<Sort>(); sort != nullptr && (sort->limit || sort->offset > 0)) {
      return {};
    }
    const ColumnSet defined(node.defines.begin(), node.defines.end());
    Conditions passing;
    for (Condition& condition : std::exchange(conditions, {})) {
      const bool stays = !condition.value->is_deterministic() ||
                         Overlaps(defined, condition.value->UsedColumns()) ||
                         (!conditions.empty() && MayFail(condition.value));
      (stays ? conditions : passing).push_back(std::move(condition));
    }
    return passing;
  }

  /// Only the values that the remaining conditions read are computed before them.
  Result<NodePtr> PushPastCompute(Node node, Conditions conditions) {
    ARROW_ASSIGN_OR_RAISE(node.inputs[0], Push(*node.inputs[0], TakePassing(node, conditions)));
    if (conditions.empty()) return MakeNode(std::move(node));
    ColumnSet tested;
    for (const Condition& condition : conditions) tested.merge(condition.value->UsedColumns());
    Node before{.step = Compute{}, .inputs = node.inputs};
    Node after{.step = Compute{}};
    for (size_t index = 0; index < node.defines.size(); ++index) {
      Node& part = tested.contains(node.defines[index]) ? before : after;
      part.defines.push_back(node.defines[index]);
      std::get<Compute>(part.step).values.push_back(node.As<Compute>()->values[index]);
    }
    ARROW_ASSIGN_OR_RAISE(after.inputs.emplace_back(),
                          Apply(MakeNode(std::move(before)), conditions));
    return MakeNode(std::move(after));
  }

  static Status NoteConditions(const ColumnIds& defines, Conditions conditions, Scan& scan) {
    const auto keys = scan.table->PositionsOf(scan.table->definition().partition_keys);
    const Layout index_of(defines);
    for (const Condition& condition : TakeWithin(conditions, defines)) {
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value,
                            ReplaceColumns(condition.value, [&](const Expression& column) {
                              return MakeColumn(scan.positions[index_of(column.column())],
                                                column.type(), column.name());
                            }));
      scan.conditions.push_back(value);
      if (!keys.empty() && Includes({keys.begin(), keys.end()}, value->UsedColumns()))
        scan.partition_conditions.push_back(value);
    }
    return Status::OK();
  }

  Status PushIntoUnion(Node& node, const Conditions& conditions) {
    const Layout index_of(node.defines);
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      const ColumnIds& ids = node.As<Union>()->columns[input];
      Conditions own = conditions;
      for (Condition& condition : own) {
        ARROW_ASSIGN_OR_RAISE(condition.value,
                              ReplaceColumns(condition.value, [&](const Expression& column) {
                                const ColumnId id = ids[index_of(column.column())];
                                return MakeColumn(id, column.type(), planning_.columns[id]->name());
                              }));
      }
      ARROW_ASSIGN_OR_RAISE(node.inputs[input], Push(*node.inputs[input], std::move(own)));
    }
    return Status::OK();
  }

  /// A side that is padded with NULLs takes conditions of ON, and one that is not those above.
  Status PushIntoJoin(Node& node, Join& join, Conditions& above) {
    using enum JoinKind;
    const ColumnSet left = Provides(*node.inputs[0]);
    const auto on_left = [&](const ColumnSet& used) { return Includes(left, used); };
    const auto on_right = [&](const ColumnSet& used) { return !Overlaps(left, used); };
    Conditions on;
    for (const ExpressionPtr& value : std::exchange(join.conditions, {}))
      Split(value, node.origin, on);
    if (join.kind == kInner) Append(on, std::exchange(above, {}));
    const bool looks_up = join.timing.kind == JoinTiming::Kind::kLookup;
    if (looks_up) Append(on, FindImpliedEqualities(on));
    Conditions to_left;
    Conditions to_right;
    if (join.kind != kFull) {
      to_left = Take(join.kind == kInner || join.kind == kRight ? on : above, on_left);
      // A version that fails a condition still hides the one before it.
      if (join.timing.kind != JoinTiming::Kind::kTemporal)
        to_right = Take(join.kind == kRight ? above : on, on_right);
    }
    // A column that must equal a constant may prune partitions, and is a key too.
    if (looks_up) std::ranges::copy_if(to_right, std::back_inserter(on), EqualsConstant);
    ARROW_ASSIGN_OR_RAISE(node.inputs[0], Push(*node.inputs[0], std::move(to_left)));
    ARROW_ASSIGN_OR_RAISE(node.inputs[1], Push(*node.inputs[1], std::move(to_right)));

    PlanBuilder left_plan(planning_.columns, node.inputs[0]);
    PlanBuilder right_plan(planning_.columns, node.inputs[1]);
    for (const Condition& condition : on) {
      ARROW_ASSIGN_OR_RAISE(const Expressions keys, FindKeys(*condition.value, left));
      if (keys.empty() || (looks_up && !IsCallOf(*condition.value, "="))) {
        join.conditions.push_back(condition.value);
      } else {
        // A table is asked for keys in the types of its own columns.
        join.left_keys.push_back(left_plan.Hold(keys[0])->column());
        join.right_keys.push_back(
            right_plan.Hold(looks_up ? WithoutWidening(keys[1]) : keys[1])->column());
      }
    }
    node.inputs = {left_plan.top(), right_plan.top()};
    return Status::OK();
  }

  /// The left key and the right key that stand for the condition, or none.
  Result<Expressions> FindKeys(const Expression& condition, const ColumnSet& left) const {
    const bool matches_nulls = IsCallOf(condition, "IS NOT DISTINCT FROM");
    if (!(matches_nulls || IsCallOf(condition, "=")) || !condition.is_deterministic()) {
      return Expressions();
    }
    Expressions keys = condition.arguments();
    if (!Includes(left, keys[0]->UsedColumns())) std::swap(keys[0], keys[1]);
    const std::optional<Type> type = CommonType({keys[0]->type(), keys[1]->type()});
    if (!type || !Includes(left, keys[0]->UsedColumns()) ||
        Overlaps(left, keys[1]->UsedColumns())) {
      return Expressions();
    }
    for (ExpressionPtr& key : keys) {
      // A row is never NULL, so it matches even if its field is.
      const Term widened = planning_.Widen(key, *type);
      ARROW_ASSIGN_OR_RAISE(key, matches_nulls ? planning_.Call("ROW", {widened}) : widened);
    }
    return keys;
  }

  Planning& planning_;
};

}  // namespace

Result<NodePtr> PushDownFilters(Planning& planning, const NodePtr& node) {
  return FilterMover(planning).Push(*node, {});
}

}  // namespace inlet::planner
