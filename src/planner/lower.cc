#include "planner/lower.h"

#include <algorithm>

#include "planner/layout.h"
#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

ColumnIds Joined(ColumnIds first, const ColumnIds& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

AggregateCall Place(AggregateCall call, const Layout& at) {
  call.argument = at(call.argument);
  if (call.filter) call.filter = at(*call.filter);
  return call;
}

FrameEdge Place(FrameEdge edge, const Layout& at) {
  if (edge.kind != FrameEdge::Kind::kValue) return edge;
  return {.kind = edge.kind, .key = at(edge.key), .bound = at(edge.bound)};
}

std::vector<SortColumn> Place(std::vector<SortColumn> order, const Layout& at) {
  for (SortColumn& key : order) key.column = at(key.column);
  return order;
}

/// Lowers one node. Each step gives at least the node's outputs.
class StepLowering {
 public:
  StepLowering(const Planning& planning, const Node& node, bool final_rows)
      : planning_(planning), node_(node), final_rows_(final_rows) {}

  Result<Flow> operator()(const Scan& scan) {
    const SourceTraits& traits = scan.table->traits;
    if (final_rows_ && traits.changelog) {
      inputs_ = {scan.table->source};
      ARROW_ASSIGN_OR_RAISE(BoundedQuery rows, ReadWhole(planning_, scan));
      return FlowOf(std::move(rows), node_.defines);
    }
    Flow flow{{{.scan = scan}}, node_.defines};
    if (traits.changelog) flow.columns.push_back(Columns::kRowKind);
    return flow;
  }

  Result<Flow> operator()(const Values& values) {
    return FlowOf(ReadValues(values.rows), node_.defines);
  }

  Result<Flow> operator()(const Compute& compute) {
    ARROW_ASSIGN_OR_RAISE(Flow flow, LowerInput(0));
    std::map<ColumnId, ExpressionPtr> computed;
    for (size_t index = 0; index < compute.values.size(); ++index) {
      computed.emplace(node_.defines[index], compute.values[index]);
    }
    Expressions values;
    for (const ColumnId id : node_.outputs) {
      values.push_back(computed.contains(id) ? computed[id] : planning_.columns[id]);
    }
    ARROW_RETURN_NOT_OK(Reshape(flow, values, node_.outputs, flow.changelog()));
    return flow;
  }

  Result<Flow> operator()(const Filter& filter) {
    ARROW_ASSIGN_OR_RAISE(Flow flow, LowerInput(0));
    ARROW_RETURN_NOT_OK(CheckNeedsNoOldRow(flow));
    const Layout at(flow.columns);
    ARROW_ASSIGN_OR_RAISE(ExpressionPtr condition, at(filter.condition));
    flow.columns = PassedOn(flow);
    flow.Add(MakeFilter(std::move(condition), at(flow.columns)));
    return flow;
  }

  Result<Flow> operator()(const Unnest& unnest) {
    ARROW_ASSIGN_OR_RAISE(Flow flow, LowerInput(0));
    ARROW_RETURN_NOT_OK(CheckNeedsNoOldRow(flow));
    const Layout at(flow.columns);
    const ColumnIds kept = PassedOn(flow);
    const bool is_multiset = planning_.columns[unnest.collection]->type().id == TypeId::kMultiset;
    flow.Add(MakeUnnest({at(unnest.collection), is_multiset, unnest.outer, at(kept)}));
    flow.columns = Joined(kept, node_.defines);
    return flow;
  }

  Result<Flow> operator()(const Windows& windows) {
    ARROW_ASSIGN_OR_RAISE(Flow flow, LowerInput(0));
    ARROW_RETURN_NOT_OK(CheckNeedsNoOldRow(flow));
    flow.Add(MakeAssignWindows(Layout(flow.columns)(windows.time), windows.shape));
    flow.columns = Joined(flow.columns, node_.defines);
    return flow;
  }

  Result<Flow> operator()(const Union& all) {
    std::vector<Flow> flows;
    for (size_t input = 0; input < node_.inputs.size(); ++input) {
      ARROW_ASSIGN_OR_RAISE(flows.emplace_back(), LowerInput(input));
    }
    const bool changelog = std::ranges::any_of(flows, &Flow::changelog);
    Flow united;
    for (size_t input = 0; input < flows.size(); ++input) {
      Flow& flow = flows[input];
      ARROW_RETURN_NOT_OK(Reshape(flow, ValuesOf(all.columns[input]), node_.defines, changelog));
      std::ranges::move(flow.pipelines, std::back_inserter(united.pipelines));
      united.columns = flow.columns;
    }
    return united;
  }

  Result<Flow> operator()(const Aggregate& aggregate) {
    ARROW_ASSIGN_OR_RAISE(BoundedQuery input, ReadInput(0));
    const Layout at(node_.inputs[0]->outputs);
    std::vector<AggregateCall> calls;
    for (const AggregateCall& call : aggregate.calls) calls.push_back(Place(call, at));
    return FlowOf(AggregateRows(std::move(input), {at(aggregate.keys), std::move(calls),
                                                   FieldsOf(node_.inputs[0]->outputs)}),
                  Joined(aggregate.keys, node_.defines));
  }

  Result<Flow> operator()(const Over& over) {
    ARROW_ASSIGN_OR_RAISE(BoundedQuery input, ReadInput(0));
    const Layout at(node_.inputs[0]->outputs);
    OverSpec spec{at(over.partition), Place(over.order, at), over.latest_first, {}};
    for (const auto& [call, start, end] : over.calls) {
      spec.calls.push_back({Place(call, at), Place(start, at), Place(end, at)});
    }
    return FlowOf(AggregateOver(std::move(input), std::move(spec)),
                  Joined(node_.inputs[0]->outputs, node_.defines));
  }

  Result<Flow> operator()(const Join& join) {
    ARROW_ASSIGN_OR_RAISE(BoundedQuery left, ReadInput(0));
    ARROW_ASSIGN_OR_RAISE(BoundedQuery right, ReadInput(1));
    const ColumnIds& left_ids = node_.inputs[0]->outputs;
    const ColumnIds& right_ids = node_.inputs[1]->outputs;
    JoinSpec spec{.kind = join.kind,
                  .left_keys = Layout(left_ids)(join.left_keys),
                  .right_keys = Layout(right_ids)(join.right_keys),
                  .left_columns = FieldsOf(left_ids),
                  .right_columns = FieldsOf(right_ids),
                  .span = node_.origin.span};
    if (!join.conditions.empty()) {
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr condition, planning_.All(join.conditions));
      ARROW_ASSIGN_OR_RAISE(spec.condition, Layout(Joined(left_ids, right_ids))(condition));
    }
    return FlowOf(JoinRows(std::move(left), std::move(right), std::move(spec)),
                  Joined(left_ids, join.kind == JoinKind::kMark ? node_.defines : right_ids));
  }

  Result<Flow> operator()(const Sort& sort) {
    ARROW_ASSIGN_OR_RAISE(BoundedQuery rows, ReadInput(0));
    const ColumnIds& ids = node_.inputs[0]->outputs;
    if (!sort.order.empty()) {
      std::optional<int64_t> wanted;
      if (sort.limit && *sort.limit < INT64_MAX - sort.offset) wanted = sort.offset + *sort.limit;
      rows = SortRows(std::move(rows), Place(sort.order, Layout(ids)), wanted);
    }
    return FlowOf(LimitRows(std::move(rows), sort.offset, sort.limit), ids);
  }

  /// Leaves exactly the node's outputs, and any row kind.
  Status Trim(Flow& flow) const {
    const bool changelog = flow.changelog();
    if (flow.columns == WithKind(node_.outputs, changelog)) return Status::OK();
    return Reshape(flow, ValuesOf(node_.outputs), node_.outputs, changelog);
  }

 private:
  static ColumnIds WithKind(ColumnIds ids, bool changelog) {
    if (changelog) ids.push_back(Columns::kRowKind);
    return ids;
  }

  Result<Flow> LowerInput(size_t index) const {
    return Lower(planning_, *node_.inputs[index], final_rows_);
  }

  /// The whole of an input, for a step that keeps state.
  Result<BoundedQuery> ReadInput(size_t index) {
    if (const Node* endless = FindUnboundedScan(*node_.inputs[index])) {
      return ErrorAt(node_.origin.span,
                     "{} needs state, which is not supported on a stream, and table {} never ends; "
                     "load it into a table and query that, or give it an end (for Kafka, "
                     "'scan.bounded.mode' = 'latest-offset')",
                     node_.origin.feature, endless->As<Scan>()->table->name());
    }
    ARROW_ASSIGN_OR_RAISE(Flow flow, Lower(planning_, *node_.inputs[index], true));
    std::vector<BoundedQuery> parts;
    for (Pipeline& pipeline : flow.pipelines) {
      if (pipeline.scan) {
        ARROW_ASSIGN_OR_RAISE(pipeline.query, ReadWhole(planning_, *pipeline.scan));
        pipeline.inputs = {pipeline.scan->table->source};
      }
      inputs_.insert(inputs_.end(), pipeline.inputs.begin(), pipeline.inputs.end());
      parts.push_back(ChainQuery(std::move(pipeline.query), std::move(pipeline.operators)));
    }
    return ConcatenateQueries(std::move(parts));
  }

  Flow FlowOf(BoundedQuery query, ColumnIds columns) const {
    return {{{.query = std::move(query), .inputs = inputs_}}, std::move(columns)};
  }

  /// An upsert carries no old row, so a step that drops or multiplies rows by any column but the
  /// key could not take back what it gave for that row.
  Status CheckNeedsNoOldRow(Flow& flow) const {
    for (Pipeline& pipeline : flow.pipelines) {
      if (!pipeline.scan || ReadsOnlyKey(*node_.inputs[0])) continue;
      pipeline.filters_values = true;
      if (!pipeline.scan->table->traits.omits_old_rows) continue;
      return ErrorAt(node_.origin.span,
                     "{} needs state here, which is not supported on a stream: table {} gives "
                     "upserts without their old rows, so only its key can be filtered",
                     node_.origin.feature, pipeline.scan->table->name());
    }
    return Status::OK();
  }

  bool ReadsOnlyKey(const Node& input) const {
    const Scan* scan = input.As<Scan>();
    if (scan == nullptr) return false;
    const std::vector<int> key = scan->table->PositionsOf(scan->table->definition().primary_key);
    const Layout index_of(input.defines);
    return std::ranges::all_of(Reads(node_), [&](ColumnId id) {
      return std::ranges::count(key, scan->positions[index_of(id)]) > 0;
    });
  }

  /// The node's outputs that come from its input, and any row kind.
  ColumnIds PassedOn(const Flow& flow) const {
    ColumnIds ids = node_.outputs;
    std::erase_if(ids, [&](ColumnId id) { return std::ranges::count(node_.defines, id) > 0; });
    return WithKind(std::move(ids), flow.changelog());
  }

  Status Reshape(Flow& flow, const Expressions& values, const ColumnIds& ids,
                 bool changelog) const {
    ARROW_RETURN_NOT_OK(
        Project(planning_, flow, values, std::vector<std::string>(values.size()), changelog));
    flow.columns = WithKind(ids, changelog);
    return Status::OK();
  }

  Expressions ValuesOf(const ColumnIds& ids) const {
    Expressions values;
    for (const ColumnId id : ids) values.push_back(planning_.columns[id]);
    return values;
  }

  Fields FieldsOf(const ColumnIds& ids) const {
    Fields fields;
    for (const ExpressionPtr& value : ValuesOf(ids))
      fields.push_back({value->name(), value->type()});
    return fields;
  }

  const Planning& planning_;
  const Node& node_;
  bool final_rows_;
  std::vector<QueryInput> inputs_;
};

}  // namespace

bool Flow::changelog() const { return std::ranges::count(columns, Columns::kRowKind) > 0; }

void Flow::Add(const TransformPtr& step) {
  for (Pipeline& pipeline : pipelines) pipeline.operators.push_back(step);
}

Result<Flow> Lower(const Planning& planning, const Node& node, bool final_rows) {
  StepLowering lowering(planning, node, final_rows);
  ARROW_ASSIGN_OR_RAISE(Flow flow, std::visit(lowering, node.step));
  ARROW_RETURN_NOT_OK(lowering.Trim(flow));
  return flow;
}

Status Project(const Planning& planning, Flow& flow, Expressions values,
               std::vector<std::string> names, bool changelog) {
  if (changelog) {
    const ExpressionPtr kind = planning.columns[Columns::kRowKind];
    const ExpressionPtr insert = MakeIntegerLiteral(static_cast<int64_t>(RowKind::kInsert));
    ARROW_ASSIGN_OR_RAISE(values.emplace_back(),
                          flow.changelog() ? kind : planning.Cast(insert, kind->type()));
    names.push_back(kind->name());
  }
  ARROW_ASSIGN_OR_RAISE(const TransformPtr step, Layout(flow.columns).Project(values, names));
  flow.Add(step);
  return Status::OK();
}

const Node* FindUnboundedScan(const Node& node) {
  return FindNode(node, [](const Node& each) {
    return each.As<Scan>() != nullptr && !each.As<Scan>()->table->traits.bounded;
  });
}

}  // namespace inlet::planner
