#include "planner/streaming/lower_lookup_join.h"

#include <arrow/type.h>

#include <algorithm>
#include <set>

#include "operators/lookup/retraction_replay.h"
#include "planner/bind/scope.h"
#include "planner/layout.h"
#include "planner/lower.h"
#include "planner/scan_conditions.h"
#include "planner/scanned_table.h"
#include "planner/streaming/flat_table.h"

namespace inlet::planner {
namespace {

/// No step reads the column of a row's MatchPlace, so it needs no number of its own.
constexpr ColumnId kMatchPlaceColumn = -1;
const Field kMatchPlace{"match_place", Type::Of(TypeId::kTinyInt)};

/// Returns whether a condition only compares columns and constants, so that no row makes it fail.
bool OnlyCompares(const ExpressionPtr& condition) {
  constexpr std::string_view kTests[] = {"AND",     "OR",      "NOT",        "=",  "<>",
                                         "<",       "<=",      ">",          ">=", "IN",
                                         "BETWEEN", "IS NULL", "IS NOT NULL"};
  const ExpressionPtr value = WithoutWidening(condition);
  return value->kind() != Expression::Kind::kCall ||
         (std::ranges::count(kTests, value->name()) > 0 &&
          std::ranges::all_of(value->arguments(), OnlyCompares));
}

class LookupLowering {
 public:
  LookupLowering(const Planning& planning, GraphBuilder& graph, const Node& node, FlatTable flat)
      : planning_(planning),
        graph_(graph),
        node_(node),
        join_(*node.As<Join>()),
        flat_(std::move(flat)),
        table_(*flat_.scan->As<Scan>()->table),
        left_(ColumnsOf(0)) {}

  Result<Stream> Lower(const Placement& where, Stream input) {
    const bool has_changes = input.changelog();
    const bool replays = node_.stream.is_continuous;
    LookupJoinSpec spec{.is_outer = join_.kind == JoinKind::kLeft,
                        .left_columns = FieldsOf(planning_.columns, left_),
                        .changes = !has_changes ? LookupChanges::kNone
                                   : replays    ? LookupChanges::kReplayed
                                                : LookupChanges::kByLeftKey,
                        .inserts_may_replace = !node_.inputs[0]->stream.mode.has_old_rows,
                        .retry = join_.timing.retry};
    ARROW_RETURN_NOT_OK(ChooseKeys(spec.left_keys));
    ARROW_RETURN_NOT_OK(PlaceConditions());
    ARROW_RETURN_NOT_OK(OpenTable(spec));

    Expressions values;
    std::vector<std::string> names;
    for (const ColumnId id : left_) {
      values.push_back(planning_.columns[id]);
      names.push_back(values.back()->name());
    }
    ARROW_RETURN_NOT_OK(Project(planning_, input, values, names, has_changes));
    const Placement named{fmt::format("{} of {}", where.name, table_.name()), where.is_serial};
    ARROW_ASSIGN_OR_RAISE(
        Chain chain,
        graph_.AddLookupJoin(named, std::move(spec), std::move(input), node_.stream.is_bounded));
    Stream joined{{std::move(chain)}, Joined(left_, fetched_)};
    if (replays) joined.columns.push_back(kMatchPlaceColumn);
    if (has_changes) joined.columns.push_back(Columns::kRowKind);
    ARROW_RETURN_NOT_OK(ComputeColumns(joined));
    return replays ? AddReplay(std::move(joined)) : joined;
  }

 private:
  /// Returns the columns that the join takes from an input. With state it takes all, in the order
  /// of its fingerprint.
  ColumnIds ColumnsOf(size_t input) const {
    ColumnIds ids = node_.inputs[input]->outputs;
    if (node_.stream.is_continuous) return graph_.lineages().Of(*node_.inputs[input]).Sorted(ids);
    if (input == 1)
      std::erase_if(ids, [&](ColumnId id) { return std::ranges::count(node_.outputs, id) == 0; });
    return ids;
  }

  /// Finds the table's columns that are asked for. Any other equality is tested on what is found,
  /// and so is one whose left value must be cast to the column's type.
  Status ChooseKeys(Expressions& left_keys) {
    for (size_t index = 0; index < join_.left_keys.size(); ++index) {
      ExpressionPtr left = planning_.columns[join_.left_keys[index]];
      const ExpressionPtr right = WithoutWidening(flat_.columns.at(join_.right_keys[index]));
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr stored, flat_.ByPosition(right));
      const bool is_key = FindStoredColumn(table_, stored) && std::ranges::count(keys_, right) == 0;
      const bool needs_cast = !ToArrow(right->type())->Equals(ToArrow(left->type()));
      if (!is_key || needs_cast) {
        ARROW_ASSIGN_OR_RAISE(conditions_.emplace_back(), planning_.Call("=", {left, right}));
      }
      if (!is_key) continue;
      asked_constants_.emplace(right->column(), FindConstant(*node_.inputs[0], left->column()));
      if (needs_cast)
        ARROW_RETURN_NOT_OK(MakeTryCast(left, right->type(), planning_.functions).Value(&left));
      ARROW_ASSIGN_OR_RAISE(left_keys.emplace_back(), Layout(left_)(left));
      keys_.push_back(right);
    }
    if (!keys_.empty()) return Status::OK();
    return ErrorAt(node_.origin.span,
                   "a lookup join needs an equality in ON with a stored column of table {}, as it "
                   "is; put any CAST or function on the other side",
                   table_.name());
  }

  // A row that the table's filter drops takes no memory, but would count as a miss for a retry.
  Status PlaceConditions() {
    Expressions of_table;
    for (const ExpressionPtr& condition : flat_.conditions) {
      if (IsAskedFor(*condition)) continue;
      const bool filters = join_.timing.retry.attempts == 0 && OnlyCompares(condition);
      (filters ? filters_ : of_table).push_back(condition);
    }
    conditions_.insert(conditions_.begin(), of_table.begin(), of_table.end());
    for (const ExpressionPtr& condition : join_.conditions) {
      ARROW_ASSIGN_OR_RAISE(conditions_.emplace_back(), flat_.Flatten(condition));
    }
    return Status::OK();
  }

  /// Returns whether the condition says that a key equals the constant that it is asked for. The
  /// table decides that, as by a collation.
  bool IsAskedFor(const Expression& condition) const {
    if (!IsCallOf(condition, "=")) return false;
    ExpressionPtr column = WithoutWidening(condition.arguments()[0]);
    ExpressionPtr constant = WithoutWidening(condition.arguments()[1]);
    if (column->kind() != Expression::Kind::kColumn) std::swap(column, constant);
    return constant->kind() == Expression::Kind::kLiteral &&
           asked_constants_.contains({column->column(), constant->ToString()});
  }

  Status OpenTable(LookupJoinSpec& spec) {
    ColumnSet used;
    for (const ExpressionPtr& condition : conditions_) used.merge(condition->UsedColumns());
    for (const ColumnId id : ColumnsOf(1)) {
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value, ValueOf(id));
      used.merge(value->UsedColumns());
    }
    std::ranges::copy_if(flat_.scan->defines, std::back_inserter(fetched_),
                         [&](ColumnId id) { return used.contains(id); });
    if (!conditions_.empty()) {
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr condition, planning_.All(conditions_));
      ARROW_ASSIGN_OR_RAISE(spec.condition, Layout(Joined(left_, fetched_))(condition));
    }

    Expressions all = keys_;
    for (const ColumnId id : fetched_) all.push_back(planning_.columns[id]);
    ARROW_ASSIGN_OR_RAISE(all.emplace_back(), planning_.All(filters_));
    ARROW_ASSIGN_OR_RAISE(Lookup lookup, MakeLookup(all));
    const auto values = all.begin() + std::ssize(keys_);
    spec.table = {.name = table_.name(),
                  .lookup = std::move(lookup),
                  .keys = {all.begin(), values},
                  .filter = filters_.empty() ? nullptr : all.back(),
                  .values = {values, all.end() - 1}};
    return Status::OK();
  }

  /// Asks the connector for what the values need, and makes them read its rows.
  Result<Lookup> MakeLookup(Expressions& values) const {
    LookupRequest request;
    for (const ExpressionPtr& key : keys_) request.keys.push_back({key->name(), key->type()});
    const auto from_source = [&](const Expression& column) {
      return table_.from_source[column.column()];
    };
    for (ExpressionPtr& value : values) {
      ARROW_ASSIGN_OR_RAISE(value, flat_.ByPosition(value));
      ARROW_ASSIGN_OR_RAISE(value, ReplaceColumns(value, from_source));
    }
    ARROW_ASSIGN_OR_RAISE(const ColumnIds given,
                          RequestScans(planning_, {flat_.scan->As<Scan>()}, values, request.scan));
    const Layout at(given);
    for (ExpressionPtr& value : values) ARROW_RETURN_NOT_OK(at(value).Value(&value));
    return Locate(table_.connector->MakeLookup(table_.context, request), node_.origin.span);
  }

  /// Returns a column of the right input. A computed one is NULL too where there is no match.
  Term ValueOf(ColumnId id) const {
    const ExpressionPtr& value = flat_.columns.at(id);
    if (value->kind() == Expression::Kind::kColumn) return value;
    const Term has_match = planning_.Call("IS NOT NULL", {AsNullable(keys_.front())});
    return planning_.Call("CASE",
                          {has_match, value, MakeNullLiteral(value->type().WithNullable(true))});
  }

  Status ComputeColumns(Stream& joined) const {
    Expressions values;
    ColumnIds ids = Joined(left_, ColumnsOf(1));
    for (const ColumnId id : ids) {
      ARROW_ASSIGN_OR_RAISE(values.emplace_back(),
                            flat_.columns.contains(id) ? ValueOf(id) : planning_.columns[id]);
    }
    if (node_.stream.is_continuous) {
      ids.push_back(kMatchPlaceColumn);
      values.push_back(MakeColumn(kMatchPlaceColumn, kMatchPlace.type, kMatchPlace.name));
    }
    const bool has_changes = joined.changelog();
    ARROW_RETURN_NOT_OK(
        Project(planning_, joined, values, std::vector<std::string>(values.size()), has_changes));
    if (has_changes) ids.push_back(Columns::kRowKind);
    joined.columns = std::move(ids);
    return Status::OK();
  }

  Result<Stream> AddReplay(Stream joined) const {
    const Lineage& lineage = graph_.lineages().Of(node_);
    KeyedInput input{.columns = FieldsOf(planning_.columns, Joined(left_, ColumnsOf(1))),
                     .is_changelog = true,
                     .key = Layout(left_)(graph_.lineages().IdentityOf(node_, 0)),
                     .ttl = TtlOf(planning_, node_, 0)};
    input.columns.push_back(kMatchPlace);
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
  const FlatTable flat_;
  const ScannedTable& table_;
  const ColumnIds left_;

  /// These are columns of the scan: those that find a row, and those that the operator gives.
  Expressions keys_;
  ColumnIds fetched_;
  std::set<std::pair<ColumnId, std::string>> asked_constants_;
  /// The filters test each row of the table, and the conditions each match.
  Expressions filters_;
  Expressions conditions_;
};

}  // namespace

Result<Stream> LowerLookupJoin(const Planning& planning, GraphBuilder& graph, const Node& node,
                               const Placement& where, Stream left) {
  ARROW_ASSIGN_OR_RAISE(FlatTable flat, FlatTable::Of(planning, *node.inputs[1]));
  return LookupLowering(planning, graph, node, std::move(flat)).Lower(where, std::move(left));
}

}  // namespace inlet::planner
