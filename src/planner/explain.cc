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
    return fmt::format("Join {}{}{}{}{}", kKinds[static_cast<int>(join.kind)],
                       Part("left", Names(join.left_keys)), Part("right", Names(join.right_keys)),
                       Part("on", List(join.conditions, &Expression::ToString, " AND ")),
                       Part("columns", Names(node.defines)));
  }
  std::string operator()(const Sort& sort) const {
    return (sort.order.empty() ? "Limit" : "Sort") + Order(sort.order) +
           Part("offset", sort.offset > 0 ? std::to_string(sort.offset) : "") +
           Part("limit", sort.limit ? std::to_string(*sort.limit) : "");
  }
};

struct TreeText {
  void Append(const Node& node, const std::string& indent, bool is_last, bool is_serial) {
    is_serial = is_serial || (planning.parallelism > 1 && NeedsSerialInput(planning, node));
    text += fmt::format("{}{} {}{}\n", indent, is_last ? "+-" : ":-",
                        std::visit(StepText{planning.columns, node}, node.step),
                        is_serial && KeepsState(node) ? " serial" : "");
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      Append(*node.inputs[index], indent + (is_last ? "   " : ":  "),
             index + 1 == node.inputs.size(), is_serial);
    }
  }

  const Planning& planning;
  std::string text;
};

}  // namespace

std::string Explain(const Planning& planning, const std::string& heading, const Expressions& values,
                    const Node& node) {
  TreeText tree{planning, heading + Part("columns", List(values, &Expression::ToString)) + "\n"};
  tree.Append(node, /*indent=*/"", /*is_last=*/true, /*is_serial=*/false);
  return tree.text;
}

}  // namespace inlet::planner
