#include "planner/streaming/recognize.h"

#include <algorithm>

#include "planner/scanned_table.h"
#include "planner/streaming/patterns.h"

namespace inlet::planner {
namespace {

class Recognizer {
 public:
  explicit Recognizer(Planning& planning) : planning_(planning) {}

  /// With `as_changes`, even steps over bounded input are continuous.
  Result<NodePtr> Recognize(const Node& original, bool as_changes) {
    if (original.As<Filter>() != nullptr) return RecognizeFilter(original, as_changes);
    if (original.As<Aggregate>() != nullptr) return RecognizeGroupBy(original, as_changes);
    ARROW_ASSIGN_OR_RAISE(Node node, WithInputs(original, as_changes));
    return RecognizeStep(std::move(node), as_changes);
  }

 private:
  static bool ReadsStream(const Node& node, bool as_changes) {
    return as_changes || std::ranges::any_of(node.inputs, [](const NodePtr& input) {
             return !input->stream.is_bounded;
           });
  }

  // A temporal join needs every version of its right input, and not just the last.
  Result<Node> WithInputs(Node node, bool as_changes) {
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      ARROW_ASSIGN_OR_RAISE(
          node.inputs[index],
          Recognize(*node.inputs[index], as_changes || (index == 1 && IsTemporalJoin(node))));
    }
    return node;
  }

  Result<NodePtr> RecognizeStep(Node node, bool as_changes) {
    if (const auto* match = node.As<Match>()) {
      ARROW_RETURN_NOT_OK(CheckInsertOnly(node));
      ARROW_RETURN_NOT_OK(FindTimeDomain(planning_, node, match->order[0].column));
      return Continuous(planning_, std::move(node));
    }
    if (IsTemporalJoin(node) || IsLookupJoin(node))
      return RecognizeJoin(planning_, std::move(node));
    if (!ReadsStream(node, as_changes)) return Derived(planning_, std::move(node));
    ARROW_RETURN_NOT_OK(CheckAttribute(node));
    if (node.As<Aggregate>() != nullptr) return RecognizeAggregate(planning_, std::move(node));
    if (node.As<Sessions>() != nullptr) return RecognizeSessions(planning_, node);
    if (node.As<Over>() != nullptr) return RecognizeOver(planning_, std::move(node));
    if (node.As<Sort>() != nullptr) return RecognizeSort(planning_, std::move(node));
    if (node.As<Join>() != nullptr) return RecognizeJoin(planning_, std::move(node));
    return Derived(planning_, std::move(node));
  }

  Status CheckAttribute(const Node& node) const {
    if (const auto* step = node.As<Windows>())
      return FindTimeDomain(planning_, node, step->attribute).status();
    if (const auto* step = node.As<Sessions>())
      return FindTimeDomain(planning_, node, step->attribute).status();
    if (const auto* step = node.As<CurrentWatermark>())
      return FindTimeDomain(planning_, node, step->attribute).status();
    return Status::OK();
  }

  Result<NodePtr> RecognizeGroupBy(const Node& aggregate, bool as_changes) {
    std::vector<const Node*> between;
    const Node* below = aggregate.inputs[0].get();
    for (; below->As<Compute>() != nullptr || below->As<Filter>() != nullptr ||
           below->As<Unnest>() != nullptr;
         below = below->inputs[0].get()) {
      between.push_back(below);
    }
    if (below->As<Windows>() == nullptr && below->As<Sessions>() == nullptr) {
      ARROW_ASSIGN_OR_RAISE(Node node, WithInputs(aggregate, as_changes));
      return RecognizeStep(std::move(node), as_changes);
    }
    ARROW_ASSIGN_OR_RAISE(Node windows, WithInputs(*below, as_changes));
    if (ReadsStream(windows, as_changes)) {
      ARROW_RETURN_NOT_OK(CheckAttribute(windows));
      if (NodePtr fused = FuseWindowAggregate(planning_, aggregate, between, windows)) return fused;
    }
    ARROW_ASSIGN_OR_RAISE(NodePtr top, RecognizeStep(std::move(windows), as_changes));
    between.insert(between.begin(), &aggregate);
    for (const Node* step : between | std::views::reverse) {
      Node node = *step;
      node.inputs = {std::move(top)};
      ARROW_ASSIGN_OR_RAISE(top, RecognizeStep(std::move(node), as_changes));
    }
    return top;
  }

  // The pushing down of conditions has put each right above the step that defines its column.
  Result<NodePtr> RecognizeFilter(Node filter, bool as_changes) {
    Expressions conditions = Conjuncts(filter.As<Filter>()->condition);
    NodePtr& input = filter.inputs[0];
    if (input->As<Over>() == nullptr && input->As<Join>() == nullptr) {
      ARROW_ASSIGN_OR_RAISE(input, Recognize(*input, as_changes));
      return Derived(planning_, std::move(filter));
    }
    ARROW_ASSIGN_OR_RAISE(Node below, WithInputs(*input, as_changes));
    input = nullptr;
    if (auto* join = std::get_if<Join>(&below.step);
        join != nullptr && join->kind == JoinKind::kMark) {
      join->kept_mark = FindKeptMark(conditions, below.defines[0]);
    } else if (join == nullptr && ReadsStream(below, as_changes)) {
      ARROW_ASSIGN_OR_RAISE(input, RecognizeRank(planning_, below, conditions));
      if (conditions.empty()) return input;
      ARROW_ASSIGN_OR_RAISE(std::get<Filter>(filter.step).condition, planning_.All(conditions));
    }
    if (!input) {
      ARROW_ASSIGN_OR_RAISE(input, RecognizeStep(std::move(below), as_changes));
    }
    return Derived(planning_, std::move(filter));
  }

  static std::optional<bool> FindKeptMark(const Expressions& conditions, ColumnId mark) {
    for (const ExpressionPtr& condition : conditions) {
      const bool is_negated = IsCallOf(*condition, "NOT");
      const Expression& tested = is_negated ? *condition->arguments()[0] : *condition;
      if (tested.kind() == Expression::Kind::kColumn && tested.column() == mark) return !is_negated;
    }
    return std::nullopt;
  }

  Planning& planning_;
};

}  // namespace

NodePtr Derived(const Planning& planning, Node node) {
  DeriveProperties(planning, node);
  return MakeNode(std::move(node));
}

NodePtr Continuous(const Planning& planning, Node node) {
  node.stream.is_continuous = true;
  return Derived(planning, std::move(node));
}

NodePtr Stack(const Planning& planning, NodePtr base, std::vector<Node> steps) {
  for (Node& step : steps) {
    step.inputs = {std::move(base)};
    base = Derived(planning, std::move(step));
  }
  return base;
}

Status CheckInsertOnly(const Node& node) {
  const Node& input = *node.inputs[0];
  if (input.stream.mode.is_insert_only() || input.stream.is_bounded) return Status::OK();
  return ErrorAt(node.origin.span,
                 "on a stream {} takes only inserts, but {} gives updates and deletes",
                 node.origin.feature, DescribeStep(FindChangingStep(input)));
}

Result<TimeDomain> FindTimeDomain(const Planning& planning, const Node& node, ColumnId time) {
  if (const auto domain = node.inputs[0]->stream.DomainOf(time)) return *domain;
  const bool is_lost = planning.columns.IsTimeAttribute(time);
  return ErrorAt(
      node.origin.span, "on a stream {} needs a time attribute, and '{}' is {}",
      node.origin.feature, planning.columns[time]->name(),
      is_lost ? "no longer one: a join without time bounds, a GROUP BY or a Top-N gives rows "
                "that the watermark has passed, and so does a window but for its window_time"
              : "none; use a column with a WATERMARK, or PROCTIME()");
}

NodePtr Rederive(const Planning& planning, const Node& original) {
  Node node = original;
  for (NodePtr& input : node.inputs) input = Rederive(planning, *input);
  return Derived(planning, std::move(node));
}

Result<NodePtr> RecognizeStreams(Planning& planning, const Node& node) {
  return Recognizer(planning).Recognize(node, /*as_changes=*/false);
}

}  // namespace inlet::planner
