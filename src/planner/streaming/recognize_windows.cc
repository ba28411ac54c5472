#include <algorithm>
#include <ranges>

#include "planner/streaming/patterns.h"

namespace inlet::planner {
namespace {

/// A split moves the steps between a window and its aggregate out of the way. What reads only the
/// window's bounds goes above the aggregate, and what reads nothing of them stays below.
struct WindowSplit {
  /// These columns are the bounds, and what is computed from them.
  ColumnSet of_window;
  std::vector<Node> below;
  std::vector<Node> above;

  /// Returns false if the step mixes the bounds with other columns.
  bool Add(const Node& step) {
    const auto* compute = step.As<Compute>();
    if (compute == nullptr) {
      const ColumnSet read = Reads(step);
      const bool moves = Overlaps(of_window, read);
      (moves ? above : below).push_back(step);
      return !moves || (step.As<Filter>() != nullptr && Includes(of_window, read));
    }
    Node low{.step = Compute{}};
    Node high{.step = Compute{}};
    for (size_t index = 0; index < compute->values.size(); ++index) {
      const ExpressionPtr& value = compute->values[index];
      const bool moves = Overlaps(of_window, value->UsedColumns());
      if (moves && !Includes(of_window, value->UsedColumns())) return false;
      if (moves) of_window.insert(step.defines[index]);
      Node& part = moves ? high : low;
      std::get<Compute>(part.step).values.push_back(value);
      part.defines.push_back(step.defines[index]);
    }
    below.push_back(std::move(low));
    above.push_back(std::move(high));
    return true;
  }
};

/// Returns the aggregate, without keys and calls, that assigns these windows itself.
WindowAggregate AssigningAggregate(const Planning& planning, const Node& windows) {
  WindowAggregate step;
  ColumnId attribute = 0;
  if (const auto* sessions = windows.As<Sessions>()) {
    step = {.time = sessions->time, .gap = sessions->gap};
    attribute = sessions->attribute;
  } else {
    step = {.time = windows.As<Windows>()->time, .shape = windows.As<Windows>()->shape};
    attribute = windows.As<Windows>()->attribute;
  }
  step.clock = ClockOf(planning, windows.inputs[0]->stream, attribute);
  if (step.clock.domain == TimeDomain::kProcessingTime) step.time.reset();
  return step;
}

}  // namespace

NodePtr FuseWindowAggregate(const Planning& planning, const Node& aggregate,
                            std::span<const Node* const> between, const Node& windows) {
  const Aggregate& grouping = *aggregate.As<Aggregate>();
  WindowSplit split{.of_window = {windows.defines.begin(), windows.defines.end()}};
  if (!Includes({grouping.keys.begin(), grouping.keys.end()}, split.of_window)) return nullptr;
  for (const Node* step : between | std::views::reverse) {
    if (!split.Add(*step)) return nullptr;
  }
  WindowAggregate step = AssigningAggregate(planning, windows);
  step.calls = grouping.calls;
  step.keys = grouping.keys;
  std::erase_if(step.keys, [&](ColumnId id) { return split.of_window.contains(id); });
  if (Overlaps(split.of_window, Reads({.step = step}))) return nullptr;
  // Sessions are found among all rows of their own keys.
  if (const auto* sessions = windows.As<Sessions>()) {
    const auto keeps_rows = [](const Node& each) { return each.As<Compute>() != nullptr; };
    if (!std::ranges::all_of(split.below, keeps_rows) ||
        ColumnSet(step.keys.begin(), step.keys.end()) !=
            ColumnSet(sessions->keys.begin(), sessions->keys.end())) {
      return nullptr;
    }
  }
  Node fused{.step = std::move(step),
             .defines = aggregate.defines,
             .inputs = {Stack(planning, windows.inputs[0], std::move(split.below))},
             .origin = windows.origin};
  fused.defines.insert(fused.defines.end(), windows.defines.begin(), windows.defines.end());
  return Stack(planning, Continuous(planning, std::move(fused)), std::move(split.above));
}

NodePtr RecognizeAggregate(const Planning& planning, Node node) {
  const StreamProperties& input = node.inputs[0]->stream;
  const Aggregate grouping = *node.As<Aggregate>();
  const std::optional<ColumnId> end = input.FindWindow(grouping.keys);
  // By the clock, nothing says when an earlier window's results have all come.
  if (end && (input.windows.at(*end).clock.domain == TimeDomain::kEventTime || !input.has_state)) {
    node.step = WindowAggregate{.keys = grouping.keys,
                                .calls = grouping.calls,
                                .clock = input.windows.at(*end).clock,
                                .time = end};
  }
  return Continuous(planning, std::move(node));
}

// Each session collects its rows in a list, and gives them again when it ends.
Result<NodePtr> RecognizeSessions(Planning& planning, const Node& node) {
  const Sessions& sessions = *node.As<Sessions>();
  Node unpack{.step = Compute{}};
  std::vector<Term> fields = {MakeBooleanLiteral(true)};
  for (const ColumnId id : node.outputs) {
    if (std::ranges::count(sessions.keys, id) + std::ranges::count(node.defines, id) > 0) continue;
    unpack.defines.push_back(id);
    fields.emplace_back(planning.columns[id]);
  }
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr packed, planning.Call("ROW", fields));
  const ExpressionPtr row = planning.columns.Add(packed->type());
  const ExpressionPtr list = planning.columns.Add(Type::Array(row->type()));
  const ExpressionPtr element = planning.columns.Add(row->type());
  for (const Field& field : row->type().fields | std::views::drop(1)) {
    ARROW_ASSIGN_OR_RAISE(std::get<Compute>(unpack.step).values.emplace_back(),
                          MakeFieldAccess(element, field.name));
  }
  WindowAggregate step = AssigningAggregate(planning, node);
  step.keys = sessions.keys;
  step.calls = {{.reduction = Reduction::kList, .argument = row->column(), .type = list->type()}};
  const NodePtr collected = Continuous(
      planning, {.step = std::move(step),
                 .defines = {list->column(), node.defines[0], node.defines[1]},
                 .inputs = {Stack(planning, node.inputs[0],
                                  {{.step = Compute{{packed}}, .defines = {row->column()}}})},
                 .origin = node.origin});
  const Node unnest{.step = Unnest{list->column()},
                    .defines = IdsOf({element, planning.columns.Add(Type::Of(TypeId::kInt))})};
  return Stack(planning, collected, {unnest, unpack});
}

}  // namespace inlet::planner
