#include "planner/streaming/lower_lookup_join.h"

#include <arrow/type.h>

#include <algorithm>
#include <map>

#include "operators/lookup/retraction_replay.h"
#include "planner/layout.h"
#include "planner/lower.h"
#include "planner/scan_conditions.h"
#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

/// No step reads the column of a row's MatchPlace, so it needs no number of its own.
constexpr ColumnId kMatchPlaceColumn = -1;

/// A flat table is the right input as expressions over its table's columns, by position.
struct FlatTable {
  const Scan* scan = nullptr;
  Expressions conditions;
  std::map<ColumnId, ExpressionPtr> columns;

  Term Flatten(const ExpressionPtr& value) const {
    return ReplaceColumns(value, [&](const Expression& each) { return columns.at(each.column()); });
  }
};

/// REQUIRES: the plan is a scan under computations and filters.
Result<FlatTable> Flatten(const Planning& planning, const Node& node) {
  FlatTable flat{.scan = node.As<Scan>()};
  if (flat.scan == nullptr) ARROW_RETURN_NOT_OK(Flatten(planning, *node.inputs[0]).Value(&flat));
  if (const auto* filter = node.As<Filter>()) {
    ARROW_ASSIGN_OR_RAISE(flat.conditions.emplace_back(), flat.Flatten(filter->condition));
  }
  for (size_t index = 0; index < node.defines.size(); ++index) {
    const Expression& column = *planning.columns[node.defines[index]];
    const auto* compute = node.As<Compute>();
    ARROW_ASSIGN_OR_RAISE(
        flat.columns[column.column()],
        compute != nullptr ? flat.Flatten(compute->values[index])
                           : MakeColumn(flat.scan->positions[index], column.type(), column.name()));
  }
  return flat;
}

class LookupLowering {
 public:
  LookupLowering(const Planning& planning, GraphBuilder& graph, const Node& node)
      : planning_(planning),
        graph_(graph),
        node_(node),
        join_(*node.As<Join>()),
        conditions_(join_.conditions),
        left_(InStoredOrder(0, node.inputs[0]->outputs)) {}

  Result<Stream> Lower(const Placement& where, Stream input) {
    const bool has_changes = input.changelog();
    ARROW_ASSIGN_OR_RAISE(LookupJoinSpec spec, MakeSpec(has_changes));
    const Placement named{fmt::format("{} of {}", where.name, spec.table.name), where.is_serial};
    Expressions values;
    std::vector<std::string> names;
    for (const ColumnId id : left_) {
      values.push_back(planning_.columns[id]);
      names.push_back(values.back()->name());
    }
    ARROW_RETURN_NOT_OK(Project(planning_, input, values, names, has_changes));
    ARROW_ASSIGN_OR_RAISE(
        Chain chain,
        graph_.AddLookupJoin(named, std::move(spec), std::move(input), node_.stream.is_bounded));
    Stream joined{{std::move(chain)}, Joined(left_, right_)};
    if (node_.stream.is_continuous) joined.columns.push_back(kMatchPlaceColumn);
    if (has_changes) joined.columns.push_back(Columns::kRowKind);
    return node_.stream.is_continuous ? AddReplay(std::move(joined)) : joined;
  }

 private:
  ColumnIds InStoredOrder(size_t input, ColumnIds ids) const {
    if (!node_.stream.is_continuous) return ids;
    return graph_.lineages().Of(*node_.inputs[input]).Sorted(std::move(ids));
  }

  Result<LookupJoinSpec> MakeSpec(bool has_changes) {
    ARROW_ASSIGN_OR_RAISE(const FlatTable flat, Flatten(planning_, *node_.inputs[1]));
    LookupJoinSpec spec{.is_outer = join_.kind == JoinKind::kLeft,
                        .left_columns = FieldsOf(planning_.columns, left_),
                        .changes = !has_changes                 ? LookupChanges::kNone
                                   : node_.stream.is_continuous ? LookupChanges::kReplayed
                                                                : LookupChanges::kByLeftKey,
                        .retry = join_.timing.retry};
    ARROW_ASSIGN_OR_RAISE(const std::vector<int> key, ChooseKeys(flat, spec.left_keys));
    ColumnSet used(node_.outputs.begin(), node_.outputs.end());
    for (const ExpressionPtr& condition : conditions_) used.merge(condition->UsedColumns());
    right_ = InStoredOrder(1, node_.inputs[1]->outputs);
    // The fingerprint of a join with state vouches for all columns of its inputs.
    if (!node_.stream.is_continuous)
      std::erase_if(right_, [&](ColumnId id) { return !used.contains(id); });
    ARROW_ASSIGN_OR_RAISE(spec.table, Open(flat, key));
    if (conditions_.empty()) return spec;
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr condition, planning_.All(conditions_));
    ARROW_ASSIGN_OR_RAISE(spec.condition, Layout(Joined(left_, right_))(condition));
    return spec;
  }

  /// Returns the positions of the table's columns that are asked for. Any other equality is tested
  /// on what is found, and so is one whose left value must be cast to the column's type.
  Result<std::vector<int>> ChooseKeys(const FlatTable& flat, Expressions& left_keys) {
    const ScannedTable& table = *flat.scan->table;
    std::vector<int> key;
    for (size_t index = 0; index < join_.left_keys.size(); ++index) {
      ExpressionPtr left = planning_.columns[join_.left_keys[index]];
      const ExpressionPtr right = planning_.columns[join_.right_keys[index]];
      std::optional<int> position = FindStoredColumn(table, flat.columns.at(right->column()));
      if (position && std::ranges::count(key, *position) > 0) position.reset();
      const Type& type = position ? table.definition().columns[*position].type : left->type();
      const bool needs_cast = !ToArrow(type)->Equals(ToArrow(left->type()));
      if (!position || needs_cast) {
        ARROW_ASSIGN_OR_RAISE(conditions_.emplace_back(), planning_.Call("=", {left, right}));
      }
      if (!position) continue;
      if (needs_cast)
        ARROW_RETURN_NOT_OK(MakeTryCast(left, type, planning_.functions).Value(&left));
      ARROW_ASSIGN_OR_RAISE(left_keys.emplace_back(), Layout(left_)(left));
      key.push_back(*position);
    }
    if (!key.empty()) return key;
    return ErrorAt(node_.origin.span,
                   "a lookup join needs an equality in ON with a stored column of table {}, as it "
                   "is; put any CAST or function on the other side",
                   table.name());
  }

  Result<LookedUpTable> Open(const FlatTable& flat, const std::vector<int>& key) const {
    const ScannedTable& table = *flat.scan->table;
    LookupRequest request;
    Expressions all;
    for (const int position : key) {
      const Column& column = table.definition().columns[position];
      request.keys.push_back({column.name, column.type});
      all.push_back(MakeColumn(position, column.type, column.name));
    }
    for (const ColumnId id : right_) all.push_back(flat.columns.at(id));
    ARROW_ASSIGN_OR_RAISE(all.emplace_back(), planning_.All(flat.conditions));
    for (ExpressionPtr& value : all) {
      ARROW_ASSIGN_OR_RAISE(value, ReplaceColumns(value, [&](const Expression& column) {
                              return table.from_source[column.column()];
                            }));
    }
    ARROW_ASSIGN_OR_RAISE(const ColumnIds given,
                          RequestScans(planning_, {flat.scan}, all, request.scan));
    const Layout at(given);
    for (ExpressionPtr& value : all) ARROW_RETURN_NOT_OK(at(value).Value(&value));
    ARROW_ASSIGN_OR_RAISE(Lookup lookup, Locate(table.connector->MakeLookup(table.context, request),
                                                node_.origin.span));
    const auto values = all.begin() + std::ssize(key);
    return LookedUpTable{.name = table.name(),
                         .lookup = std::move(lookup),
                         .keys = {all.begin(), values},
                         .filter = flat.conditions.empty() ? nullptr : all.back(),
                         .values = {values, all.end() - 1}};
  }

  Result<Stream> AddReplay(Stream joined) const {
    const Lineage& lineage = graph_.lineages().Of(node_);
    KeyedInput input{.columns = FieldsOf(planning_.columns, Joined(left_, right_)),
                     .is_changelog = true,
                     .key = Layout(left_)(graph_.lineages().IdentityOf(node_, 0)),
                     .ttl = TtlOf(planning_, node_, 0)};
    input.columns.push_back({"match_place", Type::Of(TypeId::kTinyInt)});
    OperatorNode replay{.name = "LookupReplay",
                        .factory = MakeRetractionReplay(input),
                        .state = StateTraits{lineage.rows, input.ttl.count() == 0}};
    const ColumnIds columns = joined.columns;
    ARROW_ASSIGN_OR_RAISE(Chain chain, graph_.AddKeyed(std::move(replay), {std::move(joined)},
                                                       {input.key}, lineage.instance));
    return Stream{{std::move(chain)}, columns};
  }

  const Planning& planning_;
  GraphBuilder& graph_;
  const Node& node_;
  const Join& join_;
  Expressions conditions_;
  /// The operator takes these columns of the left input, and adds these of the right.
  const ColumnIds left_;
  ColumnIds right_;
};

}  // namespace

Result<Stream> LowerLookupJoin(const Planning& planning, GraphBuilder& graph, const Node& node,
                               const Placement& where, Stream left) {
  return LookupLowering(planning, graph, node).Lower(where, std::move(left));
}

}  // namespace inlet::planner
