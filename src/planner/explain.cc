#include "planner/explain.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "planner/row_order.h"
#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

template <typename Items, typename Describe>
std::string List(const Items& items, const Describe& describe, std::string_view separator = ", ") {
  std::vector<std::string> parts;
  for (const auto& item : items) parts.push_back(std::invoke(describe, item));
  return fmt::format("{}", fmt::join(parts, separator));
}

/// ` name=[text]`, or nothing without text.
std::string Part(std::string_view name, const std::string& text) {
  return text.empty() ? "" : fmt::format(" {}=[{}]", name, text);
}

struct StepText {
  const Columns& columns;
  const Node& node;

  std::string Name(ColumnId id) const { return columns[id]->name(); }
  std::string Names(const ColumnIds& ids) const {
    return List(ids, [&](ColumnId id) { return Name(id); });
  }
  std::string Order(const std::vector<SortColumn>& order) const {
    return Part("order", List(order, [&](const SortColumn& key) {
                  return Name(key.column) + (key.descending ? " DESC" : "");
                }));
  }
  std::string Reduce(const AggregateCall& call) const {
    constexpr std::string_view kNames[] = {"COUNT", "SUM",  "MIN",  "MAX",
                                           "FIRST", "LAST", "LIST", "COLLECT"};
    return fmt::format("{}({}{}){}", kNames[static_cast<int>(call.reduction)],
                       call.distinct ? "DISTINCT " : "", Name(call.argument),
                       call.filter ? " FILTER " + Name(*call.filter) : "");
  }
  template <typename Items, typename Describe>
  std::string Definitions(const Items& items, const Describe& describe) const {
    size_t index = 0;
    return Part("columns", List(items, [&](const auto& item) {
                  return fmt::format("{} AS {}", std::invoke(describe, item),
                                     Name(node.defines[index++]));
                }));
  }

  std::string operator()(const Scan& scan) const {
    const SourceTraits& traits = scan.table->traits;
    return fmt::format(
        "Scan {} columns=[{}]{}{}{}", scan.table->name(), Names(node.defines),
        Part("partitions", List(scan.partition_conditions, &Expression::ToString, " AND ")),
        traits.bounded ? "" : " unbounded", traits.changelog ? " changes" : "");
  }
  std::string operator()(const Values& values) const {
    return "Values " + Count(std::ssize(values.rows), "row") + Part("columns", Names(node.defines));
  }
  std::string operator()(const Compute& compute) const {
    return "Compute" + Definitions(compute.values, &Expression::ToString);
  }
  std::string operator()(const Filter& filter) const {
    return "Filter " + filter.condition->ToString();
  }
  std::string operator()(const Unnest& unnest) const {
    return fmt::format("Unnest {}{}{}", Name(unnest.collection), unnest.outer ? " outer" : "",
                       Part("columns", Names(node.defines)));
  }
  std::string operator()(const Windows& windows) const {
    return fmt::format("Windows {} time=[{}] size=[{}]", node.origin.feature, Name(windows.time),
                       FormatDuration(Duration(windows.shape.size)));
  }
  std::string operator()(const Union&) const {
    return (node.inputs.size() == 1 ? "With" : "UnionAll") + Part("columns", Names(node.defines));
  }
  std::string operator()(const Aggregate& aggregate) const {
    return "Aggregate" + Part("keys", Names(aggregate.keys)) +
           Definitions(aggregate.calls, [&](const AggregateCall& call) { return Reduce(call); });
  }
  std::string operator()(const Over& over) const {
    return "Over" + Part("partition", Names(over.partition)) + Order(over.order) +
           Definitions(over.calls, [&](const OverCall& call) { return Reduce(call.aggregate); });
  }
  std::string operator()(const Join& join) const {
    constexpr std::string_view kKinds[] = {"inner", "left", "right", "full", "single", "mark"};
    constexpr std::string_view kTimings[] = {"", "Interval", "Window", "Temporal", "Lookup"};
    const JoinTiming& timing = join.timing;
    const std::string bounds =
        fmt::format("{} ms, {} ms", timing.bounds.lower, timing.bounds.upper);
    const bool filters = node.stream.is_continuous && join.kept_mark;
    return fmt::format(
        "{}Join {}{}{}{}{}{}{}", kTimings[static_cast<int>(timing.kind)],
        filters ? (*join.kept_mark ? "semi" : "anti") : kKinds[static_cast<int>(join.kind)],
        IsLookupJoin(node) && node.stream.is_continuous ? " replay" : "",
        Part("bounds", timing.kind == JoinTiming::Kind::kInterval ? bounds : ""),
        Part("left", Names(join.left_keys)), Part("right", Names(join.right_keys)),
        Part("on", List(join.conditions, &Expression::ToString, " AND ")),
        Part("columns", Names(node.defines)));
  }
  std::string operator()(const Sort& sort) const {
    return (sort.order.empty() ? "Limit" : "Sort") + Order(sort.order) +
           Part("offset", sort.offset > 0 ? std::to_string(sort.offset) : "") +
           Part("limit", sort.limit ? std::to_string(*sort.limit) : "");
  }
  std::string operator()(const Sessions& sessions) const {
    return "Sessions" + Part("keys", Names(sessions.keys));
  }
  std::string operator()(const CurrentWatermark&) const {
    return "CurrentWatermark" + Part("columns", Names(node.defines));
  }
  std::string operator()(const Normalize& step) const {
    return "ChangelogNormalize" + Part("key", Names(step.key));
  }
  std::string operator()(const Materialize& step) const {
    return "UpsertMaterialize" + Part("key", Names(step.key));
  }
  std::string operator()(const Match& match) const {
    return "Match" + Part("keys", Names(match.keys)) + Order(match.order) +
           Part("pattern", List(match.pattern.variables, &PatternVariable::name, " ")) +
           Part("columns", Names(node.defines));
  }
  std::string operator()(const WindowAggregate& step) const {
    return "WindowAggregate" + Part("keys", Names(step.keys)) +
           Part("window", step.shape || step.gap ? node.origin.feature : "") +
           Part("time", step.time ? Name(*step.time) : "PROCTIME()") +
           Part("size", step.shape ? FormatDuration(Duration(step.shape->size)) : "") +
           Part("gap", step.gap ? FormatDuration(Duration(*step.gap)) : "") +
           Definitions(step.calls, [&](const AggregateCall& call) { return Reduce(call); });
  }
  std::string operator()(const Rank& rank) const {
    constexpr std::string_view kKinds[] = {"TopN", "Deduplicate", "WindowTopN", "NumberCopies"};
    return fmt::format("{}{}{}{}{}{}", kKinds[static_cast<int>(rank.kind)],
                       Part("partition", Names(rank.partition)), Order(rank.order),
                       rank.latest_first ? " latest" : "",
                       Part("ranks", rank.last > 1 && rank.last < INT64_MAX
                                         ? fmt::format("{}, {}", rank.first, rank.last)
                                         : ""),
                       Part("columns", Names(node.defines)));
  }
  std::string operator()(const TrailingOver& over) const {
    return "Over" + Part("partition", Names(over.partition)) +
           Part("order", over.time ? Name(*over.time) : "PROCTIME()") +
           Definitions(over.calls,
                       [&](const TrailingCall& call) { return Reduce(call.aggregate); });
  }
};

struct TreeText {
  void Append(const Node& node, const std::string& indent, bool is_last, bool is_serial) {
    is_serial = is_serial || (planning.parallelism > 1 && NeedsSerialInput(planning, node));
    text += fmt::format("{}{} {}{}{}\n", indent, is_last ? "+-" : ":-",
                        std::visit(StepText{planning.columns, node}, node.step),
                        is_serial && KeepsState(node) ? " serial" : "",
                        with_modes ? Part("changelogMode", node.stream.mode.ToString()) : "");
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      Append(*node.inputs[index], indent + (is_last ? "   " : ":  "),
             index + 1 == node.inputs.size(), is_serial);
    }
  }

  const Planning& planning;
  bool with_modes;
  std::string text;
};

}  // namespace

std::string Explain(const Planning& planning, const std::string& heading, const Expressions& values,
                    const Node& node, bool with_modes) {
  TreeText tree{planning, with_modes,
                heading + Part("columns", List(values, &Expression::ToString)) + "\n"};
  tree.Append(node, /*indent=*/"", /*is_last=*/true, /*is_serial=*/false);
  return tree.text;
}

}  // namespace inlet::planner
