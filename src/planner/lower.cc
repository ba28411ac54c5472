#include "planner/lower.h"

#include <algorithm>

#include "operators/stateless/current_watermark.h"
#include "planner/layout.h"
#include "planner/row_order.h"
#include "planner/scanned_table.h"
#include "planner/streaming/lower_continuous.h"
#include "planner/streaming/lower_lookup_join.h"

namespace inlet::planner {
namespace {

FrameEdge Renumber(FrameEdge edge, const Layout& at) {
  if (edge.kind != FrameEdge::Kind::kValue) return edge;
  return {.kind = edge.kind, .key = at(edge.key), .bound = at(edge.bound)};
}

/// The mode of a step is handed down from the steps above it.
struct Mode {
  /// A changelog gives the rows that are left at its end.
  bool final_rows = false;
  /// This is Placement::is_serial.
  bool is_serial = false;
  /// The rows reach a continuous step.
  bool feeds_state = false;
};

/// A step's lowering gives a stream with at least the node's outputs.
class StepLowering {
 public:
  static Result<Stream> Lower(const Planning& planning, GraphBuilder& graph, const Node& node,
                              Mode mode) {
    mode.is_serial = mode.is_serial || NeedsSerialInput(planning, node);
    StepLowering lowering(planning, graph, node, mode);
    ARROW_ASSIGN_OR_RAISE(Stream stream, node.stream.is_continuous && !IsLookupJoin(node)
                                             ? lowering.LowerAsContinuous()
                                             : std::visit(lowering, node.step));
    ARROW_RETURN_NOT_OK(lowering.Trim(stream));
    return stream;
  }

  Result<Stream> operator()(const Scan& scan) {
    const SourceTraits& traits = scan.table->traits;
    if (mode_.final_rows && traits.changelog) return LowerFinalRows(scan);
    return Stream{{{.scan = scan}}, WithKind(node_.defines, traits.changelog)};
  }

  Result<Stream> operator()(const Values& values) {
    return StreamOf(graph_.AddValues(values.rows), node_.defines);
  }

  Result<Stream> operator()(const Compute& compute) {
    ARROW_ASSIGN_OR_RAISE(Stream stream, LowerInput(0));
    std::map<ColumnId, ExpressionPtr> computed;
    for (size_t index = 0; index < compute.values.size(); ++index) {
      computed.emplace(node_.defines[index], compute.values[index]);
    }
    Expressions values;
    for (const ColumnId id : node_.outputs) {
      values.push_back(computed.contains(id) ? computed[id] : planning_.columns[id]);
    }
    ARROW_RETURN_NOT_OK(Reshape(stream, values, node_.outputs, stream.changelog()));
    return stream;
  }

  Result<Stream> operator()(const Filter& filter) {
    ARROW_ASSIGN_OR_RAISE(Stream stream, LowerInput(0));
    const Layout at(stream.columns);
    ARROW_ASSIGN_OR_RAISE(ExpressionPtr condition, at(filter.condition));
    stream.columns = PassedOn(stream);
    stream.Add(MakeFilter(std::move(condition), at(stream.columns)));
    return stream;
  }

  Result<Stream> operator()(const Unnest& unnest) {
    ARROW_ASSIGN_OR_RAISE(Stream stream, LowerInput(0));
    const Layout at(stream.columns);
    const ColumnIds kept = PassedOn(stream);
    const bool is_multiset = planning_.columns[unnest.collection]->type().id == TypeId::kMultiset;
    stream.Add(MakeUnnest({at(unnest.collection), is_multiset, unnest.outer, at(kept)}));
    stream.columns = Joined(kept, node_.defines);
    return stream;
  }

  Result<Stream> operator()(const Windows& windows) {
    ARROW_ASSIGN_OR_RAISE(Stream stream, LowerInput(0));
    if (mode_.feeds_state)
      stream.Add(MakeEventTimeCheck(Layout(stream.columns)(windows.time), node_.origin.feature));
    stream.Add(MakeAssignWindows(Layout(stream.columns)(windows.time), windows.shape));
    stream.columns = Joined(stream.columns, node_.defines);
    return stream;
  }

  Result<Stream> operator()(const Union& all) {
    std::vector<Stream> streams;
    for (size_t input = 0; input < node_.inputs.size(); ++input) {
      ARROW_ASSIGN_OR_RAISE(streams.emplace_back(), LowerInput(input));
    }
    const bool changelog = std::ranges::any_of(streams, &Stream::changelog);
    Stream united;
    for (size_t input = 0; input < streams.size(); ++input) {
      Stream& stream = streams[input];
      ARROW_RETURN_NOT_OK(Reshape(stream, ValuesOf(all.columns[input]), node_.defines, changelog));
      std::ranges::move(stream.chains, std::back_inserter(united.chains));
      united.columns = stream.columns;
    }
    return united;
  }

  Result<Stream> operator()(const Aggregate& aggregate) {
    ARROW_ASSIGN_OR_RAISE(Stream input, LowerWholeInput(0));
    const Layout at(input.columns);
    AggregateSpec spec{.keys = at(aggregate.keys),
                       .input = FieldsOf(planning_.columns, input.columns)};
    for (const AggregateCall& call : aggregate.calls) spec.calls.push_back(Renumber(call, at));
    return StreamOf(graph_.AddAggregate(placement(), std::move(input), std::move(spec)),
                    Joined(aggregate.keys, node_.defines));
  }

  Result<Stream> operator()(const Over& over) {
    ARROW_ASSIGN_OR_RAISE(Stream input, LowerWholeInput(0));
    const Layout at(input.columns);
    OverSpec spec{at(over.partition), Renumber(over.order, at), over.latest_first, {}};
    for (const auto& [call, start, end] : over.calls) {
      spec.calls.push_back({Renumber(call, at), Renumber(start, at), Renumber(end, at)});
    }
    return StreamOf(graph_.AddOver(placement(), std::move(input), std::move(spec)),
                    Joined(node_.inputs[0]->outputs, node_.defines));
  }

  Result<Stream> operator()(const Join& join) {
    if (IsLookupJoin(node_)) {
      ARROW_ASSIGN_OR_RAISE(Stream rows,
                            node_.stream.is_bounded ? LowerWholeInput(0) : LowerInput(0));
      return LowerLookupJoin(planning_, graph_, node_, placement(), std::move(rows));
    }
    ARROW_ASSIGN_OR_RAISE(Stream left, LowerWholeInput(0));
    ARROW_ASSIGN_OR_RAISE(Stream right, LowerWholeInput(1));
    const ColumnIds& left_ids = node_.inputs[0]->outputs;
    const ColumnIds& right_ids = node_.inputs[1]->outputs;
    JoinSpec spec{.kind = join.kind,
                  .left_keys = Layout(left_ids)(join.left_keys),
                  .right_keys = Layout(right_ids)(join.right_keys),
                  .left_columns = FieldsOf(planning_.columns, left_ids),
                  .right_columns = FieldsOf(planning_.columns, right_ids),
                  .span = node_.origin.span};
    if (!join.conditions.empty()) {
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr condition, planning_.All(join.conditions));
      ARROW_ASSIGN_OR_RAISE(spec.condition, Layout(Joined(left_ids, right_ids))(condition));
    }
    return StreamOf(graph_.AddJoin(placement(), std::move(left), std::move(right), std::move(spec)),
                    Joined(left_ids, join.kind == JoinKind::kMark ? node_.defines : right_ids));
  }

  Result<Stream> operator()(const Sort& sort) {
    ARROW_ASSIGN_OR_RAISE(Stream rows, LowerWholeInput(0));
    const ColumnIds& ids = node_.inputs[0]->outputs;
    if (!sort.order.empty()) {
      SortSpec spec{.order = Renumber(sort.order, Layout(ids))};
      if (sort.limit && *sort.limit < INT64_MAX - sort.offset)
        spec.limit = sort.offset + *sort.limit;
      ARROW_ASSIGN_OR_RAISE(
          rows, StreamOf(graph_.AddSort(placement(), std::move(rows), std::move(spec)), ids));
      if (sort.offset == 0) return rows;
    }
    return StreamOf(graph_.AddLimit(placement(), std::move(rows), sort.offset, sort.limit), ids);
  }

  Result<Stream> operator()(const CurrentWatermark&) {
    ARROW_ASSIGN_OR_RAISE(Stream input, LowerInput(0));
    const ExpressionPtr watermark = planning_.columns[node_.defines[0]];
    if (node_.stream.is_bounded) {
      const Expressions values = ValuesOf(node_.inputs[0]->outputs);
      Expressions with_null = values;
      with_null.push_back(MakeNullLiteral(watermark->type()));
      ARROW_RETURN_NOT_OK(
          Reshape(input, with_null, Joined(IdsOf(values), node_.defines), input.changelog()));
      return input;
    }
    const ColumnIds columns = Joined(input.columns, node_.defines);
    return StreamOf(
        graph_.AddWatermarkReader(MakeCurrentWatermark(watermark->type()), std::move(input)),
        columns);
  }

  /// The other steps are always continuous.
  Result<Stream> operator()(const auto&) { return LowerAsContinuous(); }

 private:
  StepLowering(const Planning& planning, GraphBuilder& graph, const Node& node, Mode mode)
      : planning_(planning), graph_(graph), node_(node), mode_(mode) {}

  /// Leaves exactly the node's outputs, and any row kind.
  Status Trim(Stream& stream) const {
    const bool changelog = stream.changelog();
    if (stream.columns == WithKind(node_.outputs, changelog)) return Status::OK();
    return Reshape(stream, ValuesOf(node_.outputs), node_.outputs, changelog);
  }

  static ColumnIds WithKind(ColumnIds ids, bool changelog) {
    if (changelog) ids.push_back(Columns::kRowKind);
    return ids;
  }

  Result<Stream> LowerInput(size_t index) const {
    return Lower(planning_, graph_, *node_.inputs[index], mode_);
  }

  Result<Stream> LowerAsContinuous() const {
    return LowerContinuous(planning_, graph_, node_, [this](size_t index) {
      const Node& input = *node_.inputs[index];
      const bool final_rows = input.stream.is_bounded && !TakesChanges(node_, index);
      return Lower(planning_, graph_, input, {final_rows, mode_.is_serial, /*feeds_state=*/true});
    });
  }

  /// Returns all rows of an input, for a step that keeps state.
  Result<Stream> LowerWholeInput(size_t index) const {
    return Lower(planning_, graph_, *node_.inputs[index], {true, mode_.is_serial});
  }

  /// Returns the rows that are left at the end of a changelog. A change finds its row by the
  /// table's key if it may lack the old row or come twice, and otherwise by the columns that are
  /// read.
  Result<Stream> LowerFinalRows(const Scan& scan) const {
    const ScannedTable& table = *scan.table;
    const bool by_key = table.is_applied_by_key();
    std::vector<int> key;
    if (by_key) {
      key = table.key;
    } else {
      std::ranges::copy_if(scan.positions, std::back_inserter(key), [&](int position) {
        return table.definition().columns[position].kind == Column::Kind::kPhysical;
      });
    }
    ColumnSet positions(key.begin(), key.end());
    positions.insert(scan.positions.begin(), scan.positions.end());
    Scan with_key = scan;
    with_key.positions.assign(positions.begin(), positions.end());
    ARROW_ASSIGN_OR_RAISE(Stream rows,
                          StreamOf(graph_.AddFinalRows({.chains = {{.scan = with_key}}},
                                                       Layout(with_key.positions)(key), by_key),
                                   node_.defines));
    ARROW_ASSIGN_OR_RAISE(
        const TransformPtr pick,
        PickColumns(table, with_key.positions, scan.positions, /*with_kind=*/false));
    rows.Add(pick);
    return rows;
  }

  Placement placement() const { return {node_.origin.feature, mode_.is_serial}; }

  static Result<Stream> StreamOf(Result<Chain> chain, ColumnIds columns) {
    ARROW_RETURN_NOT_OK(chain.status());
    return Stream{{chain.MoveValueUnsafe()}, std::move(columns)};
  }

  /// Returns the node's outputs that come from its input, and any row kind.
  ColumnIds PassedOn(const Stream& stream) const {
    ColumnIds ids = node_.outputs;
    std::erase_if(ids, [&](ColumnId id) { return std::ranges::count(node_.defines, id) > 0; });
    return WithKind(std::move(ids), stream.changelog());
  }

  Status Reshape(Stream& stream, const Expressions& values, const ColumnIds& ids,
                 bool changelog) const {
    ARROW_RETURN_NOT_OK(
        Project(planning_, stream, values, std::vector<std::string>(values.size()), changelog));
    stream.columns = WithKind(ids, changelog);
    return Status::OK();
  }

  Expressions ValuesOf(const ColumnIds& ids) const {
    Expressions values;
    for (const ColumnId id : ids) values.push_back(planning_.columns[id]);
    return values;
  }

  const Planning& planning_;
  GraphBuilder& graph_;
  const Node& node_;
  const Mode mode_;
};

}  // namespace

Result<Stream> Lower(const Planning& planning, GraphBuilder& graph, const Node& node,
                     bool final_rows) {
  return StepLowering::Lower(planning, graph, node, {final_rows, planning.parallelism == 1});
}

Status Project(const Planning& planning, Stream& stream, Expressions values,
               std::vector<std::string> names, bool changelog) {
  if (changelog) {
    const ExpressionPtr kind = planning.columns[Columns::kRowKind];
    const ExpressionPtr insert = MakeIntegerLiteral(static_cast<int64_t>(RowKind::kInsert));
    ARROW_ASSIGN_OR_RAISE(values.emplace_back(),
                          stream.changelog() ? kind : planning.Cast(insert, kind->type()));
    names.push_back(kind->name());
  }
  ARROW_ASSIGN_OR_RAISE(const TransformPtr step, Layout(stream.columns).Project(values, names));
  stream.Add(step);
  return Status::OK();
}

}  // namespace inlet::planner
