#include "planner/bind/over.h"

#include <arrow/array.h>

#include <algorithm>

#include "planner/bind/aggregates.h"

namespace inlet::planner {
namespace {

using Bound = sql::FrameBound::Kind;

constexpr FrameEdge kUnbounded{};
constexpr FrameEdge kThisRow{.kind = FrameEdge::Kind::kRows};
constexpr FrameEdge kPeers{.kind = FrameEdge::Kind::kPeers};

AggregateCall CountRows(PlanBuilder& plan) {
  return {.argument = plan.Hold(MakeBooleanLiteral(true))->column(),
          .type = Type::Of(TypeId::kBigInt).WithNullable(false)};
}

/// With what it takes from the WINDOW clause, whose entries may extend earlier ones.
Result<sql::Window> ResolveWindow(sql::Window window, std::span<const sql::NamedWindow> named) {
  while (!window.base.empty()) {
    const auto found = std::ranges::find_if(
        named, [&](const sql::NamedWindow& each) { return each.name.text == window.base; });
    if (found == named.end()) {
      return ErrorAt(window.span, "unknown window '{}'; define it in a WINDOW clause", window.base);
    }
    if (window.partition_by.empty()) window.partition_by = found->window.partition_by;
    if (window.order_by.empty()) window.order_by = found->window.order_by;
    if (!window.frame) window.frame = found->window.frame;
    window.base = found->window.base;
    named = named.first(found - named.begin());
  }
  return window;
}

class OverBinder {
 public:
  OverBinder(const Clause& clause, const sql::Expr& call, sql::Window window)
      : input_(clause),
        planning_(clause.planning()),
        plan_(*clause.plan),
        call_(call),
        window_(std::move(window)) {
    input_.name = "the argument of an OVER function";
    input_.windows = nullptr;
  }

  Term Bind() {
    ARROW_RETURN_NOT_OK(BindKeys());
    ARROW_ASSIGN_OR_RAISE(ExpressionPtr value, BindFunction());
    plan_.Add({.step = over_,
               .defines = defines_,
               .origin = {call_.text + " with OVER", call_.span, updates_}});
    ARROW_RETURN_NOT_OK(CheckSize(*plan_.top(), call_.span));
    return value;
  }

 private:
  Status BindKeys() {
    for (const sql::ExprPtr& key : window_.partition_by) {
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr column, BindToColumn(input_, *key));
      over_.partition.push_back(column->column());
    }
    for (const sql::SortKey& key : window_.order_by) {
      ARROW_ASSIGN_OR_RAISE(order_keys_.emplace_back(), BindToColumn(input_, *key.expr));
      ARROW_ASSIGN_OR_RAISE(over_.order.emplace_back(), MakeSortColumn(order_keys_.back(), key));
    }
    const Columns& columns = planning_.columns;
    const bool by_time = over_.order.size() == 1 && columns.IsTimeAttribute(over_.order[0].column);
    // Deduplication keeps the first row to arrive, or the last.
    over_.latest_first = by_time && over_.order[0].descending;
    by_arrival_ = by_time && columns.role(over_.order[0].column) == Role::kProcessingTime;
    updates_ = (!by_time || over_.latest_first) && !columns.NameWindow(over_.partition);
    return Status::OK();
  }

  Term BindFunction() {
    const std::string& name = call_.text;
    if (IsAggregate(name)) return BindFramed();
    if (!NeedsOver(name)) return Error("{} cannot be used with OVER", name);
    if (call_.distinct || call_.filter || call_.ignore_nulls) {
      return Error("{} takes no DISTINCT, FILTER or IGNORE NULLS", name);
    }
    if (name == "LAG" || name == "LEAD") return BindNeighbour();
    if (call_.args.size() != (name == "NTILE" ? 1U : 0U)) {
      return Error("{} does not take {} arguments", name, call_.args.size());
    }
    over_.is_row_number = name == "ROW_NUMBER";
    if (over_.is_row_number) return RowNumber();
    if (order_keys_.empty()) return Error("{} needs an ORDER BY in its OVER clause", name);
    if (name == "RANK") return Call("+", {RowsBeforePeers(), MakeIntegerLiteral(1)});
    if (name == "DENSE_RANK") return DenseRank();
    if (name == "NTILE") return BindTile();
    if (name == "CUME_DIST") return Ratio(Count(kUnbounded, kPeers), Count(kUnbounded, kUnbounded));
    const Term one = MakeIntegerLiteral(1);
    return Ratio(RowsBeforePeers(),
                 Call("GREATEST", {Call("-", {Count(kUnbounded, kUnbounded), one}), one}));
  }

  Term BindFramed() {
    FrameEdge start = kUnbounded;
    FrameEdge end = by_arrival_ ? kThisRow : kPeers;
    if (window_.frame) {
      ARROW_ASSIGN_OR_RAISE(start, BindEdge(window_.frame->start));
      ARROW_ASSIGN_OR_RAISE(end, BindEdge(window_.frame->end));
    }
    return BindAggregate(input_, call_,
                         [&](const AggregateCall& call) { return Add({call, start, end}); });
  }

  Result<FrameEdge> BindEdge(const sql::FrameBound& bound) {
    const bool by_rows = window_.frame->rows;
    if (bound.kind == Bound::kCurrentRow) return by_rows || by_arrival_ ? kThisRow : kPeers;
    if (!bound.offset) return kUnbounded;
    const bool precedes = bound.kind == Bound::kPreceding;
    if (by_rows) {
      ARROW_ASSIGN_OR_RAISE(const int64_t rows, BindCount(*bound.offset, 0));
      return FrameEdge{.kind = FrameEdge::Kind::kRows, .rows = precedes ? -rows : rows};
    }
    if (order_keys_.size() != 1) return Error("RANGE with a distance needs one ORDER BY key");
    ARROW_ASSIGN_OR_RAISE(
        const ExpressionPtr distance,
        BindExpression({.environment = {planning_}, .name = "a window frame"}, *bound.offset));
    ExpressionPtr key = order_keys_[0];
    if (key->type().is_integer()) {
      ARROW_ASSIGN_OR_RAISE(key, planning_.Widen(key, Type::Of(TypeId::kBigInt)));
    }
    const bool subtracts = precedes != over_.order[0].descending;
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr limit,
                          Locate(Call(subtracts ? "-" : "+", {key, distance}), bound.offset->span));
    ARROW_ASSIGN_OR_RAISE(key, planning_.Cast(key, limit->type()));
    FrameEdge edge{.kind = FrameEdge::Kind::kValue,
                   .key = plan_.Hold(key)->column(),
                   .bound = plan_.Hold(limit)->column()};
    if (const std::optional<int64_t> millis = FindMillis(*distance))
      edge.millis = precedes ? -*millis : *millis;
    return edge;
  }

  Term BindNeighbour() {
    const auto& args = call_.args;
    if (args.empty() || args.size() > 3) {
      return Error("{} takes a value, then perhaps a distance and a default", call_.text);
    }
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value, BindToColumn(input_, *args[0]));
    int64_t distance = 1;
    if (args.size() > 1) {
      ARROW_ASSIGN_OR_RAISE(distance, BindCount(*args[1], -INT64_MAX));
    }
    const FrameEdge edge{.kind = FrameEdge::Kind::kRows,
                         .rows = call_.text == "LAG" ? -distance : distance};
    const ExpressionPtr neighbour = Add({{.reduction = Reduction::kFirst,
                                          .argument = value->column(),
                                          .keeps_nulls = true,
                                          .type = value->type().WithNullable(true)},
                                         edge,
                                         edge});
    if (args.size() < 3) return neighbour;
    return Call("CASE", {Call("=", {Count(edge, edge), MakeIntegerLiteral(0)}),
                         BindExpression(input_, *args[2]), neighbour});
  }

  /// The first `rows % tiles` tiles have one row more than the others.
  Term BindTile() {
    ARROW_ASSIGN_OR_RAISE(const int64_t count, BindCount(*call_.args[0], 1));
    const Term tiles = MakeIntegerLiteral(count);
    const Term one = MakeIntegerLiteral(1);
    const Term rows = Count(kUnbounded, kUnbounded);
    const Term before = Call("-", {RowNumber(), one});
    const Term small = Call("/", {rows, tiles});
    const Term large = Call("+", {small, one});
    const Term extra = Call("-", {rows, Call("*", {small, tiles})});
    const Term tile =
        Call("CASE", {Call("<", {before, Call("*", {extra, large})}), Call("/", {before, large}),
                      Call("/", {Call("-", {before, extra}), small})});
    return Call("+", {tile, one});
  }

  Term DenseRank() {
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr key,
                          Call("ROW", {order_keys_.begin(), order_keys_.end()}));
    AggregateCall call = CountRows(plan_);
    call.argument = plan_.Hold(key)->column();
    call.distinct = true;
    return Add({call, kUnbounded, kThisRow});
  }

  Result<int64_t> BindCount(const sql::Expr& expr, int64_t least) const {
    ARROW_ASSIGN_OR_RAISE(ExpressionPtr value, BindExpression(input_, expr));
    if (value->kind() == Expression::Kind::kLiteral && value->type().is_integer()) {
      ARROW_ASSIGN_OR_RAISE(value, planning_.Widen(value, Type::Of(TypeId::kBigInt)));
      const auto& number = static_cast<const arrow::Int64Array&>(*value->value());
      if (number.IsValid(0) && number.Value(0) >= least) return number.Value(0);
    }
    return ErrorAt(expr.span, "this must be a constant integer{}",
                   least < 0 ? "" : fmt::format(", {} or more", least));
  }

  ExpressionPtr Add(const OverCall& call) {
    ExpressionPtr column = planning_.columns.Add(call.aggregate.type);
    over_.calls.push_back(call);
    defines_.push_back(column->column());
    return column;
  }

  Term Count(FrameEdge start, FrameEdge end) { return Add({CountRows(plan_), start, end}); }
  Term RowNumber() { return Count(kUnbounded, kThisRow); }
  Term RowsBeforePeers() { return Call("-", {RowNumber(), Count(kPeers, kThisRow)}); }
  Term Ratio(const Term& part, const Term& whole) const {
    return Call("/", {planning_.Cast(part, Type::Of(TypeId::kDouble)), whole});
  }
  Term Call(std::string_view name, const std::vector<Term>& arguments) const {
    return planning_.Call(name, arguments);
  }

  Clause input_;
  Planning& planning_;
  PlanBuilder& plan_;
  const sql::Expr& call_;
  sql::Window window_;
  Over over_;
  ColumnIds defines_;
  Expressions order_keys_;
  /// Rows in order of processing time have no peers, though the clock is read once for a batch.
  bool by_arrival_ = false;
  bool updates_ = false;
};

}  // namespace

std::vector<std::string> ListOverFunctions() {
  return {"CUME_DIST", "DENSE_RANK", "LAG", "LEAD", "NTILE", "PERCENT_RANK", "RANK", "ROW_NUMBER"};
}

bool NeedsOver(std::string_view name) { return std::ranges::count(ListOverFunctions(), name) > 0; }

Term BindOver(const Clause& clause, const sql::Expr& call) {
  if (clause.windows == nullptr) {
    return Error("OVER is not allowed in {}; select it in a subquery, and use its name here",
                 clause.name);
  }
  ARROW_ASSIGN_OR_RAISE(sql::Window window, ResolveWindow(*call.over, *clause.windows));
  return OverBinder(clause, call, std::move(window)).Bind();
}

ExpressionPtr AddOverCall(Columns& columns, PlanBuilder& plan, Over over, OverCall call,
                          Origin origin) {
  ExpressionPtr column = columns.Add(call.aggregate.type);
  over.calls = {std::move(call)};
  plan.Add({.step = std::move(over), .defines = {column->column()}, .origin = std::move(origin)});
  return column;
}

ExpressionPtr AddRowNumber(Columns& columns, PlanBuilder& plan, Over over, Origin origin) {
  over.is_row_number = true;
  return AddOverCall(columns, plan, std::move(over), {CountRows(plan), kUnbounded, kThisRow},
                     std::move(origin));
}

}  // namespace inlet::planner
