#include "planner/plan.h"

#include <arrow/array.h>

#include <algorithm>
#include <ranges>

#include "planner/layout.h"
#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

constexpr int64_t kMaxHeight = 1'000;
constexpr int64_t kMaxSize = 50'000;

struct ReadCollector {
  ColumnSet ids;

  void Add(const ColumnIds& more) { ids.insert(more.begin(), more.end()); }
  void Add(const Expressions& values) {
    for (const ExpressionPtr& value : values) ids.merge(value->UsedColumns());
  }
  void Add(const std::vector<SortColumn>& order) {
    for (const SortColumn& key : order) ids.insert(key.column);
  }
  void Add(const AggregateCall& call) {
    ids.insert(call.argument);
    if (call.filter) ids.insert(*call.filter);
  }
  void Add(const FrameEdge& edge) {
    if (edge.kind == FrameEdge::Kind::kValue) ids.insert({edge.key, edge.bound});
  }

  void operator()(const Scan&) {}
  void operator()(const Values&) {}
  void operator()(const Compute& compute) { Add(compute.values); }
  void operator()(const Filter& filter) { ids = filter.condition->UsedColumns(); }
  void operator()(const Unnest& unnest) { ids.insert(unnest.collection); }
  void operator()(const Windows& windows) { ids.insert(windows.time); }
  void operator()(const Sort& sort) { Add(sort.order); }
  void operator()(const Union& all) {
    for (const ColumnIds& columns : all.columns) Add(columns);
  }
  void operator()(const Aggregate& aggregate) {
    Add(aggregate.keys);
    for (const AggregateCall& call : aggregate.calls) Add(call);
  }
  void operator()(const Over& over) {
    Add(over.partition);
    Add(over.order);
    for (const OverCall& call : over.calls) {
      Add(call.aggregate);
      Add(call.start);
      Add(call.end);
    }
  }
  void operator()(const Join& join) {
    Add(join.conditions);
    Add(join.left_keys);
    Add(join.right_keys);
    Add(join.timing.identity);
    if (join.timing.times) ids.insert(join.timing.times->begin(), join.timing.times->end());
  }
  void operator()(const CurrentWatermark& step) { ids.insert(step.attribute); }
  void operator()(const Normalize& normalize) { Add(normalize.key); }
  void operator()(const Materialize& materialize) { Add(materialize.key); }
  void operator()(const Sessions& sessions) {
    Add(sessions.keys);
    ids.insert(sessions.time);
  }
  void operator()(const Match& match) {
    Add(match.keys);
    Add(match.order);
    for (const Navigation& measure : match.pattern.measures) Add(measure.call);
    for (const PatternVariable& variable : match.pattern.variables) {
      for (const Navigation& operand : variable.navigations) Add(operand.call);
    }
  }
  void operator()(const WindowAggregate& aggregate) {
    (*this)(Aggregate{aggregate.keys, aggregate.calls});
    if (aggregate.time) ids.insert(*aggregate.time);
  }
  void operator()(const Rank& rank) {
    Add(rank.partition);
    Add(rank.order);
  }
  void operator()(const TrailingOver& over) {
    Add(over.partition);
    if (over.time) ids.insert(*over.time);
    for (const TrailingCall& call : over.calls) Add(call.aggregate);
  }
};

void CollectProvided(const Node& node, ColumnSet& ids) {
  ids.insert(node.defines.begin(), node.defines.end());
  if (const auto* aggregate = node.As<Aggregate>()) {
    ids.insert(aggregate->keys.begin(), aggregate->keys.end());
  } else if (const auto* windows = node.As<WindowAggregate>()) {
    ids.insert(windows->keys.begin(), windows->keys.end());
  } else if (const auto* match = node.As<Match>()) {
    ids.insert(match->keys.begin(), match->keys.end());
  } else if (const auto* join = node.As<Join>(); join != nullptr && join->kind == JoinKind::kMark) {
    CollectProvided(*node.inputs.front(), ids);
  } else if (node.As<Union>() == nullptr) {
    for (const NodePtr& input : node.inputs) CollectProvided(*input, ids);
  }
}

}  // namespace

Columns::Columns() { Add(Type::Of(TypeId::kTinyInt), std::string(kRowKindColumn)); }

ExpressionPtr Columns::Add(Type type, std::string label, Role role) {
  const auto id = static_cast<ColumnId>(columns_.size());
  if (label.empty()) label = fmt::format("${}", id);
  roles_.push_back(role);
  return columns_.emplace_back(MakeColumn(id, std::move(type), std::move(label)));
}

bool Columns::IsTimeAttribute(ColumnId id) const {
  return role(id) == Role::kEventTime || role(id) == Role::kProcessingTime;
}

bool Columns::NameWindow(const ColumnIds& ids) const {
  const auto has = [&](Role wanted) {
    return std::ranges::any_of(ids, [&](ColumnId id) { return role(id) == wanted; });
  };
  return has(Role::kWindowStart) && has(Role::kWindowEnd);
}

std::shared_ptr<Node> MakeNode(Node node) {
  node.height = node.size = 1;
  for (const NodePtr& input : node.inputs) {
    node.height = std::max(node.height, input->height + 1);
    node.size = std::min(node.size + input->size, kMaxSize + 1);
  }
  return std::make_shared<Node>(std::move(node));
}

NodePtr Rebase(std::vector<Node> steps, NodePtr base) {
  for (Node& step : steps | std::views::reverse) {
    step.inputs = {std::move(base)};
    base = MakeNode(std::move(step));
  }
  return base;
}

Status CheckSize(const Node& node, const Span& span) {
  if (node.height <= kMaxHeight && node.size <= kMaxSize) return Status::OK();
  return ErrorAt(span,
                 "the query is too large: with its views written out, it may have {} steps, and {} "
                 "in a row; split it into several statements",
                 kMaxSize, kMaxHeight);
}

ColumnSet Reads(const Node& node) {
  ReadCollector collector;
  std::visit(collector, node.step);
  return std::move(collector.ids);
}

ColumnSet Provides(const Node& node) {
  ColumnSet ids;
  CollectProvided(node, ids);
  return ids;
}

const Node* FindNode(const Node& node, const std::function<bool(const Node&)>& matches) {
  if (matches(node)) return &node;
  for (const NodePtr& input : node.inputs) {
    if (const Node* found = FindNode(*input, matches)) return found;
  }
  return nullptr;
}

const Node* FindUnboundedScan(const Node& node) {
  return FindNode(node, [](const Node& each) {
    return each.As<Scan>() != nullptr && !each.As<Scan>()->table->traits.bounded;
  });
}

const Node& FindChangingStep(const Node& node) {
  for (const NodePtr& input : node.inputs) {
    if (!input->stream.mode.is_insert_only()) return FindChangingStep(*input);
  }
  return node;
}

std::string FindConstant(const Node& node, ColumnId id) {
  const Compute* compute = node.As<Compute>();
  if (compute == nullptr || std::ranges::count(node.defines, id) == 0) {
    return node.inputs.size() == 1 ? FindConstant(*node.inputs[0], id) : "";
  }
  const Expression* value = compute->values[Layout(node.defines)(id)].get();
  if (value->kind() == Expression::Kind::kLiteral) return value->ToString();
  if (IsCallOf(*value, "CAST") || IsCallOf(*value, "IMPLICIT_CAST"))
    value = value->arguments()[0].get();
  return value->kind() == Expression::Kind::kColumn ? FindConstant(*node.inputs[0], value->column())
                                                    : "";
}

std::string DescribeStep(const Node& node) {
  const Scan* scan = node.As<Scan>();
  return scan != nullptr ? "table " + scan->table->name() : node.origin.feature;
}

std::optional<ColumnIds> FindScanned(const Node& node, const std::vector<int>& positions) {
  const Scan& scan = *node.As<Scan>();
  ColumnIds key;
  for (const int position : positions) {
    const auto found = std::ranges::find(scan.positions, position);
    if (found == scan.positions.end()) return std::nullopt;
    key.push_back(node.defines[found - scan.positions.begin()]);
  }
  return key.empty() ? std::nullopt : std::optional(key);
}

bool IsTemporalJoin(const Node& node) {
  const Join* join = node.As<Join>();
  return join != nullptr && join->timing.kind == JoinTiming::Kind::kTemporal;
}

bool IsLookupJoin(const Node& node) {
  const Join* join = node.As<Join>();
  return join != nullptr && join->timing.kind == JoinTiming::Kind::kLookup;
}

bool TakesChanges(const Node& node, size_t input) {
  const StreamProperties& stream = node.inputs[input]->stream;
  const bool needs_history =
      IsTemporalJoin(node) ? input == 1 : node.stream.is_bounded && node.As<Match>() == nullptr;
  return !stream.mode.is_insert_only() && (!stream.is_bounded || needs_history);
}

bool IsCallOf(const Expression& value, std::string_view name) {
  return value.kind() == Expression::Kind::kCall && value.name() == name;
}

bool IsLosslessCast(const Type& from, const Type& to) {
  return (from.is_integer() && to.is_integer() && to.id >= from.id) ||
         ((from.id == to.id || (from.is_string() && to.id == TypeId::kVarChar)) &&
          !to.is_nested() && to.scale >= from.scale &&
          to.precision - to.scale >= from.precision - from.scale);
}

ExpressionPtr WithoutWidening(const ExpressionPtr& value) {
  if (!IsCallOf(*value, "CAST") && !IsCallOf(*value, "IMPLICIT_CAST")) return value;
  const ExpressionPtr& input = value->arguments()[0];
  const bool widens = IsLosslessCast(input->type(), value->type()) ||
                      (IsCallOf(*value, "IMPLICIT_CAST") && input->type().is_integer() &&
                       value->type().id == TypeId::kDecimal);
  return widens ? WithoutWidening(input) : value;
}

Expressions Conjuncts(const ExpressionPtr& condition) {
  if (!IsCallOf(*condition, "AND")) return {condition};
  Expressions all;
  for (const ExpressionPtr& operand : condition->arguments())
    std::ranges::move(Conjuncts(operand), std::back_inserter(all));
  return all;
}

std::optional<int64_t> FindMillis(const Expression& value) {
  constexpr int64_t kLongest = int64_t{1} << 51;
  if (value.kind() != Expression::Kind::kLiteral || value.type().id != TypeId::kIntervalDayTime ||
      value.value()->IsNull(0)) {
    return std::nullopt;
  }
  return std::clamp(static_cast<const arrow::DurationArray&>(*value.value()).Value(0), -kLongest,
                    kLongest);
}

ColumnIds Joined(ColumnIds first, const ColumnIds& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Fields FieldsOf(const Columns& columns, const ColumnIds& ids) {
  Fields fields;
  for (const ColumnId id : ids) fields.push_back({columns[id]->name(), columns[id]->type()});
  return fields;
}

bool Includes(const ColumnSet& all, const ColumnSet& some) {
  return std::ranges::all_of(some, [&](ColumnId id) { return all.contains(id); });
}

bool Overlaps(const ColumnSet& columns, const ColumnSet& others) {
  return std::ranges::any_of(others, [&](ColumnId id) { return columns.contains(id); });
}

ColumnIds IdsOf(const Expressions& columns) {
  ColumnIds ids;
  for (const ExpressionPtr& column : columns) ids.push_back(column->column());
  return ids;
}

ExpressionPtr PlanBuilder::Hold(const ExpressionPtr& value, std::string label, Role role) {
  if (value->kind() == Expression::Kind::kColumn) return value;
  const bool is_shared = value->is_deterministic() && role == Role::kPlain;
  const std::string key = is_shared ? value->Key() : "";
  if (const auto found = held_.find(key); found != held_.end()) return found->second;

  const auto is_in_open = [&](ColumnId id) {
    return std::ranges::binary_search(open_->defines, id);
  };
  if (!open_ || std::ranges::any_of(value->UsedColumns(), is_in_open)) {
    top_ = open_ = MakeNode({.step = Compute{}, .inputs = {top_}});
  }
  if (value->name() == "PROCTIME") role = Role::kProcessingTime;
  ExpressionPtr column = columns_->Add(value->type(), std::move(label), role);
  std::get<Compute>(open_->step).values.push_back(value);
  open_->defines.push_back(column->column());
  if (is_shared) held_.emplace(key, column);
  return column;
}

void PlanBuilder::Add(Node node) {
  if (node.As<Aggregate>() != nullptr) held_.clear();
  node.inputs.insert(node.inputs.begin(), top_);
  top_ = MakeNode(std::move(node));
  open_ = nullptr;
}

}  // namespace inlet::planner
