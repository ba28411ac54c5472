#include "planner/bind/decorrelation.h"

#include "planner/bind/over.h"
#include "planner/layout.h"

namespace inlet::planner {
namespace {

class Decorrelator {
 public:
  Decorrelator(Planning& planning, const Correlation& correlation, const NodePtr& outer,
               const Span& span)
      : planning_(planning),
        proxies_(correlation.proxies),
        ids_(IdsOf(proxies_)),
        origin_{"a subquery", span} {
    PlanBuilder plan(planning.columns, outer);
    plan.Add({.step = Compute{correlation.values}, .defines = ids_});
    plan.Add({.step = Aggregate{.keys = ids_}, .origin = origin_});
    domain_ = plan.top();
  }

  Result<NodePtr> Rewrite(const NodePtr& original) {
    if (!IsCorrelated(*original)) {
      return MakeNode({.step = Join{}, .inputs = {original, domain_}, .origin = origin_});
    }
    Node node = *original;
    if (auto* join = std::get_if<Join>(&node.step)) return RewriteJoin(node, *join);
    for (NodePtr& input : node.inputs) {
      ARROW_ASSIGN_OR_RAISE(input, Rewrite(input));
    }
    if (auto* aggregate = std::get_if<Aggregate>(&node.step)) {
      const bool is_global = aggregate->keys.empty();
      AddProxies(aggregate->keys);
      if (is_global) return KeepEmptyGroups(std::move(node));
    } else if (auto* over = std::get_if<Over>(&node.step)) {
      AddProxies(over->partition);
    } else if (auto* sessions = std::get_if<Sessions>(&node.step)) {
      AddProxies(sessions->keys);
    } else if (auto* match = std::get_if<Match>(&node.step)) {
      AddProxies(match->keys);
    } else if (auto* all = std::get_if<Union>(&node.step)) {
      AddProxies(node.defines);
      for (ColumnIds& columns : all->columns)
        columns.insert(columns.end(), ids_.begin(), ids_.end());
    } else if (const auto* sort = node.As<Sort>()) {
      return LimitEach(node, *sort);
    }
    return MakeNode(std::move(node));
  }

 private:
  bool IsCorrelated(const Node& node) const {
    const ColumnSet proxies(ids_.begin(), ids_.end());
    return FindNode(node, [&](const Node& each) { return Overlaps(Reads(each), proxies); }) !=
           nullptr;
  }

  void AddProxies(ColumnIds& ids) const { ids.insert(ids.end(), ids_.begin(), ids_.end()); }

  /// Makes the join match the proxies of its two inputs. The right one's need other numbers.
  Status MatchProxies(Join& join, NodePtr& right) {
    Expressions copies;
    for (const ExpressionPtr& proxy : proxies_)
      copies.push_back(planning_.columns.Add(proxy->type()));
    right = MakeNode({.step = Compute{proxies_}, .defines = IdsOf(copies), .inputs = {right}});
    ARROW_ASSIGN_OR_RAISE(const Expressions matches, MatchAll(planning_, proxies_, copies));
    join.conditions.insert(join.conditions.end(), matches.begin(), matches.end());
    return Status::OK();
  }

  Result<NodePtr> RewriteJoin(Node& node, Join& join) {
    if (join.kind == JoinKind::kRight || join.kind == JoinKind::kFull) {
      return ErrorAt(node.origin.span,
                     "a RIGHT or FULL JOIN that reads the query around it is not supported");
    }
    ARROW_ASSIGN_OR_RAISE(node.inputs[0], Rewrite(node.inputs[0]));
    if (IsCorrelated(*node.inputs[1])) {
      ARROW_ASSIGN_OR_RAISE(node.inputs[1], Rewrite(node.inputs[1]));
      ARROW_RETURN_NOT_OK(MatchProxies(join, node.inputs[1]));
    }
    return MakeNode(node);
  }

  /// An aggregate without GROUP BY gives a row even for no input, with counts of 0.
  Result<NodePtr> KeepEmptyGroups(Node groups) {
    Node counts{.step = Compute{}};
    const std::vector<AggregateCall>& calls = groups.As<Aggregate>()->calls;
    for (size_t index = 0; index < calls.size(); ++index) {
      if (calls[index].reduction != Reduction::kCount) continue;
      const ExpressionPtr count = planning_.columns.Add(Type::Of(TypeId::kBigInt));
      counts.defines.push_back(std::exchange(groups.defines[index], count->column()));
      ARROW_ASSIGN_OR_RAISE(std::get<Compute>(counts.step).values.emplace_back(),
                            planning_.Call("COALESCE", {count, MakeIntegerLiteral(0)}));
    }
    NodePtr right = MakeNode(std::move(groups));
    Join join{.kind = JoinKind::kLeft};
    ARROW_RETURN_NOT_OK(MatchProxies(join, right));
    counts.inputs = {MakeNode({.step = join, .inputs = {domain_, right}, .origin = origin_})};
    return MakeNode(std::move(counts));
  }

  /// A LIMIT applies to the rows for each value of the proxies.
  Result<NodePtr> LimitEach(const Node& node, const Sort& sort) {
    PlanBuilder plan(planning_.columns, node.inputs[0]);
    const Term number =
        planning_.Call("-", {AddRowNumber(planning_.columns, plan,
                                          {{.partition = ids_, .order = sort.order}}, node.origin),
                             MakeIntegerLiteral(sort.offset)});
    ARROW_ASSIGN_OR_RAISE(
        ExpressionPtr kept,
        planning_.Call("BETWEEN", {number, MakeIntegerLiteral(1),
                                   MakeIntegerLiteral(sort.limit.value_or(INT64_MAX))}));
    plan.Add({.step = Filter{std::move(kept)}});
    return plan.top();
  }

  Planning& planning_;
  Expressions proxies_;
  ColumnIds ids_;
  Origin origin_;
  /// Each value of the proxies once.
  NodePtr domain_;
};

}  // namespace

Result<NodePtr> Decorrelate(Planning& planning, const NodePtr& subquery,
                            const Correlation& correlation, const NodePtr& outer,
                            const Span& span) {
  return Decorrelator(planning, correlation, outer, span).Rewrite(subquery);
}

Result<std::optional<Expressions>> PullUpConditions(const Planning& planning,
                                                    const Correlation& correlation,
                                                    NodePtr& subquery) {
  const ColumnIds ids = IdsOf(correlation.proxies);
  const ColumnSet proxies(ids.begin(), ids.end());
  const auto is_correlated = [&](const Node& node) { return Overlaps(Reads(node), proxies); };
  const Layout index_of(ids);
  Expressions pulled;
  std::vector<Node> steps;
  NodePtr rest = subquery;
  for (; rest->As<Filter>() != nullptr || (rest->As<Compute>() != nullptr && !is_correlated(*rest));
       rest = rest->inputs[0]) {
    auto* filter = std::get_if<Filter>(&steps.emplace_back(*rest).step);
    Expressions kept;
    for (const ExpressionPtr& condition :
         filter != nullptr ? Conjuncts(filter->condition) : Expressions()) {
      ARROW_ASSIGN_OR_RAISE(
          (Overlaps(proxies, condition->UsedColumns()) ? pulled : kept).emplace_back(),
          ReplaceColumns(condition, [&](const Expression& column) {
            const ColumnId id = column.column();
            return proxies.contains(id) ? correlation.values[index_of(id)]
                                        : MakeColumn(id, column.type(), column.name());
          }));
    }
    if (filter == nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(filter->condition, planning.All(kept));
  }
  if (FindNode(*rest, is_correlated) != nullptr) return std::nullopt;
  subquery = Rebase(std::move(steps), std::move(rest));
  return pulled;
}

Result<Expressions> MatchAll(const Planning& planning, const Expressions& left,
                             const Expressions& right) {
  Expressions conditions;
  for (size_t index = 0; index < left.size(); ++index) {
    ARROW_ASSIGN_OR_RAISE(conditions.emplace_back(),
                          planning.Call("IS NOT DISTINCT FROM", {left[index], right[index]}));
  }
  return conditions;
}

}  // namespace inlet::planner
