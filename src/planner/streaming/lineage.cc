#include "planner/streaming/lineage.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "planner/scanned_table.h"
#include "runtime/job_spec.h"

namespace inlet::planner {
namespace {

template <typename... Parts>
std::string Words(const Parts&... parts) {
  return fmt::format("({})", fmt::join(std::forward_as_tuple(parts...), " "));
}

std::string Unordered(std::vector<std::string> texts) {
  std::ranges::sort(texts);
  return fmt::format("[{}]", fmt::join(texts, " "));
}

/// A describer gives the text of what a step does to the set of rows, and notes the text of each
/// column that it defines.
class StepDescriber {
 public:
  StepDescriber(const Planning& planning, const Node& node, std::vector<const Lineage*> inputs)
      : planning_(planning), node_(node), inputs_(std::move(inputs)) {
    if (node.As<Union>() != nullptr) return;
    for (size_t side = 0; side < inputs_.size(); ++side) {
      for (const ColumnId id : node.inputs[side]->outputs) {
        const std::string& digest = inputs_[side]->columns.at(id);
        columns_.try_emplace(id, inputs_.size() == 1 ? digest : Digest(Words(side, digest)));
      }
    }
  }

  std::map<ColumnId, std::string> TakeColumns() { return std::move(columns_); }

  std::string operator()(const Scan& scan) {
    const ScannedTable& table = *scan.table;
    for (size_t index = 0; index < scan.positions.size(); ++index) {
      Define(index, Text(*table.expressions.columns[scan.positions[index]], [&](int position) {
               const Column& column = table.definition().columns[position];
               return column.kind == Column::Kind::kMetadata
                          ? Words("metadata", column.metadata_key)
                          : column.name;
             }));
    }
    return Words("scan", table.traits.changelog);
  }

  std::string operator()(const Values& values) {
    for (size_t index = 0; index < node_.defines.size(); ++index) {
      std::string cells;
      for (const Expressions& row : values.rows) cells += Text(*row[index]);
      Define(index, cells);
    }
    return Words("values", values.rows.size());
  }

  std::string operator()(const Compute& compute) {
    for (size_t index = 0; index < compute.values.size(); ++index)
      Define(index, Text(*compute.values[index]));
    return {};
  }

  std::string operator()(const CurrentWatermark&) {
    DefineAll("watermark");
    return {};
  }

  std::string operator()(const Filter& filter) { return Words("filter", Text(*filter.condition)); }
  std::string operator()(const Unnest& unnest) {
    return DefineAll(Words("unnest", Of(unnest.collection), unnest.outer));
  }
  std::string operator()(const Windows& windows) {
    return DefineAll(Words("windows", Of(windows.time), Text(windows.shape)));
  }
  std::string operator()(const Sessions& sessions) {
    return DefineAll(Words("sessions", Of(sessions.time), sessions.gap, Of(sessions.keys)));
  }
  std::string operator()(const Normalize& step) { return Words("normalize", Of(step.key)); }
  std::string operator()(const Materialize& step) { return Words("materialize", Of(step.key)); }
  std::string operator()(const Sort& sort) {
    return Words("sort", Text(sort.order), sort.offset, sort.limit.value_or(-1));
  }

  // The loads do not tell which input of a union a table is, so its name must.
  std::string operator()(const Union& all) {
    for (size_t index = 0; index < node_.defines.size(); ++index) {
      std::vector<std::string> parts;
      for (size_t input = 0; input < inputs_.size(); ++input) {
        parts.push_back(inputs_[input]->columns.at(all.columns[input][index]));
        if (inputs_.size() > 1) parts.back() += inputs_[input]->tables + inputs_[input]->rows;
      }
      columns_[node_.defines[index]] = inputs_.size() == 1 ? parts[0] : Digest(Unordered(parts));
    }
    std::vector<std::string> parts;
    for (const Lineage* input : inputs_) parts.push_back(input->tables + input->rows);
    return inputs_.size() == 1 ? "" : Words("union", Unordered(parts));
  }

  std::string operator()(const Aggregate& aggregate) {
    const std::string keys = Words("aggregate", Of(aggregate.keys));
    return keys + DefineCalls(keys, aggregate.calls);
  }

  std::string operator()(const WindowAggregate& step) {
    const std::string window =
        DefineAll(Words("window", Of(step.keys), Text(step.clock), Of(step.time),
                        Text(step.shape.value_or(WindowShape())), step.gap.value_or(0)));
    for (size_t bound = step.calls.size(); bound < node_.defines.size(); ++bound)
      Define(bound, Words(window, bound - step.calls.size()));
    return window + DefineCalls(window, step.calls);
  }

  std::string operator()(const Over& over) {
    const auto edge = [&](const FrameEdge& each) {
      return Words(static_cast<int>(each.kind), each.rows,
                   each.kind == FrameEdge::Kind::kValue ? Of(each.bound) : "");
    };
    for (size_t index = 0; index < over.calls.size(); ++index) {
      const OverCall& call = over.calls[index];
      Define(index, Words(Of(over.partition), Text(over.order), Text(call.aggregate),
                          edge(call.start), edge(call.end)));
    }
    return {};
  }

  std::string operator()(const TrailingOver& over) {
    const std::string rows = Words("over", Of(over.partition), Of(over.time), over.includes_peers);
    std::vector<std::string> calls;
    for (const auto& [call, frame] : over.calls) {
      calls.push_back(
          Words(rows, Text(call), static_cast<int>(frame.start), frame.reach, frame.lag));
      Define(calls.size() - 1, calls.back());
    }
    return Unordered(calls);
  }

  std::string operator()(const Rank& rank) {
    return DefineAll(Words("rank", static_cast<int>(rank.kind), Of(rank.partition),
                           Text(rank.order), rank.latest_first, rank.first, rank.last,
                           Text(rank.clock)));
  }

  std::string operator()(const Join& join) {
    std::vector<std::string> terms;
    for (size_t key = 0; key < join.left_keys.size(); ++key)
      terms.push_back(Words(Of(join.left_keys[key]), Of(join.right_keys[key])));
    for (const ExpressionPtr& condition : join.conditions) terms.push_back(Text(*condition));
    const JoinTiming& timing = join.timing;
    return DefineAll(Words("join", static_cast<int>(join.kind), Unordered(terms),
                           join.kept_mark ? (*join.kept_mark ? "semi" : "anti") : "",
                           static_cast<int>(timing.kind), timing.bounds.lower, timing.bounds.upper,
                           Text(timing.clock),
                           timing.times ? Of((*timing.times)[0]) + Of((*timing.times)[1]) : ""));
  }

  std::string operator()(const Match& match) {
    const Pattern& pattern = match.pattern;
    std::string rows = Words("match", Of(match.keys), Text(match.order), pattern.within.value_or(0),
                             static_cast<int>(pattern.skip.kind), pattern.skip.variable);
    for (const PatternVariable& variable : pattern.variables) {
      const auto operand = [&](int position) { return Text(variable.navigations[position]); };
      rows += Words(variable.least, variable.most, variable.is_greedy,
                    variable.condition ? Text(*variable.condition, operand) : "");
    }
    for (size_t index = 0; index < pattern.measures.size(); ++index)
      Define(index, rows + Text(pattern.measures[index]));
    return rows;
  }

 private:
  const std::string& Of(ColumnId id) const { return columns_.at(id); }
  std::string Of(std::optional<ColumnId> id) const { return id ? Of(*id) : ""; }
  std::string Of(const ColumnIds& ids) const {
    std::vector<std::string> digests;
    for (const ColumnId id : ids) digests.push_back(Of(id));
    return Unordered(digests);
  }

  void Define(size_t index, const std::string& text) {
    const ColumnId id = node_.defines[index];
    columns_[id] = Digest(text + ToArrow(planning_.columns[id]->type())->ToString());
  }

  std::string DefineAll(const std::string& text) {
    for (size_t index = 0; index < node_.defines.size(); ++index) Define(index, Words(text, index));
    return text;
  }

  std::string DefineCalls(const std::string& keys, const std::vector<AggregateCall>& calls) {
    std::vector<std::string> texts;
    for (const AggregateCall& call : calls) {
      texts.push_back(Text(call));
      Define(texts.size() - 1, keys + texts.back());
    }
    return Unordered(texts);
  }

  static bool DependsOnZone(const Expression& call) {
    const auto is_instant = [](const Expression& value) {
      return value.type().id == TypeId::kTimestampLtz;
    };
    const bool takes_instant = std::ranges::any_of(
        call.arguments(), [&](const ExpressionPtr& each) { return is_instant(*each); });
    return (is_instant(call) ? !takes_instant && call.name().ends_with("CAST") : takes_instant) ||
           call.name() == "FROM_UNIXTIME" || call.name() == "UNIX_TIMESTAMP" ||
           (is_instant(call) && (call.name() == "FLOOR" || call.name() == "CEIL"));
  }

  std::string Text(const Expression& value, const std::function<std::string(int)>& column) const {
    if (value.kind() == Expression::Kind::kColumn) return column(value.column());
    if (value.kind() != Expression::Kind::kCall) return value.Key();
    std::string operands;
    for (const ExpressionPtr& operand : value.arguments()) operands += Text(*operand, column) + ",";
    if (DependsOnZone(value)) operands += planning_.functions.zone.id();
    return Words(value.name(), value.type().WithNullable(true).ToString(), operands);
  }
  std::string Text(const Expression& value) const {
    return Text(value, [this](int id) { return Of(id); });
  }
  std::string Text(const AggregateCall& call) const {
    return Words(static_cast<int>(call.reduction), Of(call.argument), Of(call.filter),
                 call.distinct, call.keeps_nulls);
  }
  std::string Text(const Navigation& each) const {
    return Words(static_cast<int>(each.kind), each.variable.value_or(SIZE_MAX), each.offset,
                 Text(each.call));
  }
  std::string Text(const std::vector<SortColumn>& order) const {
    std::string text;
    for (const SortColumn& key : order)
      text += Words(Of(key.column), key.descending, key.nulls_first);
    return text;
  }
  static std::string Text(const WindowShape& shape) {
    return Words(shape.size, shape.slide, shape.step, shape.offset);
  }
  static std::string Text(const WindowClock& clock) {
    return Words(static_cast<int>(clock.domain), clock.zone ? clock.zone->id() : "");
  }

  const Planning& planning_;
  const Node& node_;
  const std::vector<const Lineage*> inputs_;
  std::map<ColumnId, std::string> columns_;
};

std::string DigestsOf(const Lineage& lineage, const ColumnIds& ids) {
  std::string text;
  for (const ColumnId id : lineage.Sorted(ids)) text += lineage.columns.at(id);
  return text;
}

}  // namespace

ColumnIds Lineage::Sorted(ColumnIds ids) const {
  std::ranges::stable_sort(ids, {},
                           [this](ColumnId id) { return std::string_view(columns.at(id)); });
  return ids;
}

ColumnIds LineageCache::IdentityOf(const Node& node, size_t index) {
  const Node& input = *node.inputs[index];
  const Lineage& lineage = Of(input);
  std::optional<ColumnIds> best;
  if (!TakesChanges(node, index) || node.As<Normalize>() != nullptr) return {};
  // A retraction has another processing time than its row.
  ColumnIds steady = lineage.Sorted(input.outputs);
  const auto is_clock = [&](ColumnId id) { return input.stream.processing_times.contains(id); };
  const bool has_clock = std::erase_if(steady, is_clock) > 0;
  if (IsLookupJoin(node)) {
    const ColumnIds& identity = node.As<Join>()->timing.identity;
    return identity.empty() ? steady : lineage.Sorted(identity);
  }
  for (const ColumnSet& key : input.stream.upsert_keys) {
    if (!Includes({input.outputs.begin(), input.outputs.end()}, key)) continue;
    const ColumnIds ids = lineage.Sorted({key.begin(), key.end()});
    if (!best || DigestsOf(lineage, ids) < DigestsOf(lineage, *best)) best = ids;
  }
  if (best || node.As<Join>() != nullptr) return best.value_or(ColumnIds());
  return has_clock ? steady : ColumnIds();
}

const Lineage& LineageCache::Of(const Node& node) {
  if (const auto found = known_.find(&node); found != known_.end()) return found->second;
  std::vector<const Lineage*> inputs;
  for (const NodePtr& input : node.inputs) inputs.push_back(&Of(*input));
  StepDescriber describer(planning_, node, inputs);
  std::string rows = std::visit(describer, node.step);
  Lineage lineage{.columns = describer.TakeColumns()};
  const bool changes_rows = !rows.empty();
  const bool stores_rows = node.As<Aggregate>() == nullptr && node.As<WindowAggregate>() == nullptr;
  const Scan* scan = node.As<Scan>();
  std::string instance = Words(fmt::ptr(scan != nullptr ? scan->table.get() : nullptr),
                               node.stream.mode.ToString(), DigestsOf(lineage, node.defines));
  std::vector<std::string> tables;
  if (scan != nullptr) tables.push_back(scan->table->context.table.name.name.table);
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (node.As<Union>() == nullptr || inputs.size() == 1) rows += inputs[index]->rows;
    tables.push_back(inputs[index]->tables);
    instance += inputs[index]->instance + Words(TtlOf(planning_, node, index).count());
    if (!node.stream.is_continuous) continue;
    rows += Words(TakesChanges(node, index));
    if (stores_rows) {
      rows += Words(DigestsOf(*inputs[index], node.inputs[index]->outputs),
                    DigestsOf(*inputs[index], IdentityOf(node, index)));
    }
  }
  lineage.tables = tables.size() == 1 ? tables[0] : Digest(Unordered(tables));
  lineage.rows = changes_rows ? Digest(rows) : rows;
  lineage.instance = Digest(lineage.rows + instance);
  return known_[&node] = std::move(lineage);
}

}  // namespace inlet::planner
