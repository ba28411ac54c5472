// A subquery in an expression becomes a join with the query around it.
#include "base/text.h"
#include "planner/bind/binder.h"
#include "planner/bind/decorrelation.h"

namespace inlet::planner {
namespace {

class SubqueryBinder {
 public:
  SubqueryBinder(const Clause& clause, JoinedQuery query, Origin origin)
      : clause_(clause),
        planning_(clause.planning()),
        query_(std::move(query)),
        origin_(std::move(origin)) {}

  Term Value() const {
    ARROW_RETURN_NOT_OK(CheckWidth(1));
    AddJoin({.kind = JoinKind::kSingle, .conditions = query_.conditions}, {});
    return AsNullable(query_.relation.columns[0].value);
  }

  /// Whether the subquery has a row for which the condition is true.
  Term Exists(const Term& condition = MakeBooleanLiteral(true)) const {
    Join join{.kind = JoinKind::kMark, .conditions = query_.conditions};
    ARROW_ASSIGN_OR_RAISE(join.conditions.emplace_back(), condition);
    ExpressionPtr mark = planning_.columns.Add(Type::Of(TypeId::kBoolean).WithNullable(false));
    AddJoin(std::move(join), {mark->column()});
    return mark;
  }

  /// `left operation SOME (subquery)`, or with `negated` whether the comparison is false for some.
  Term Some(const sql::Expr& left, const std::string& operation, bool negated,
            bool null_is_false) const {
    const auto parts = IsCallOf(left, "ROW") ? Children(left) : std::vector{&left};
    ARROW_RETURN_NOT_OK(CheckWidth(parts.size()));
    if (parts.size() > 1 && operation != "=") return Error("rows are compared only with =");
    const Expressions theirs = ValuesOf(query_.relation.columns);
    Expressions ours;
    Expressions comparisons;
    for (const sql::Expr* part : parts) {
      ARROW_ASSIGN_OR_RAISE(ours.emplace_back(), BindExpression(clause_, *part));
      ARROW_ASSIGN_OR_RAISE(comparisons.emplace_back(),
                            Call(operation, {ours.back(), theirs[ours.size() - 1]}));
    }
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr comparison, planning_.All(comparisons));
    const Term found = Exists(negated ? Call("NOT", {comparison}) : comparison);
    if (null_is_false || !comparison->type().nullable) return found;
    const Term unknown =
        parts.size() == 1 ? MeetsNull(ours[0], theirs[0]) : Exists(Call("IS NULL", {comparison}));
    return Call("CASE", {found, MakeBooleanLiteral(true), unknown, MakeNullLiteral(),
                         MakeBooleanLiteral(false)});
  }

 private:
  /// Whether some comparison of the two is NULL, without trying every pair.
  Term MeetsNull(const ExpressionPtr& ours, const ExpressionPtr& theirs) const {
    return Call("OR", {Exists(Call("IS NULL", {theirs})),
                       Call("AND", {Call("IS NULL", {ours}), Exists()})});
  }

  Status CheckWidth(size_t wanted) const {
    const size_t width = query_.relation.columns.size();
    if (width == wanted) return Status::OK();
    return ErrorAt(origin_.span, "this subquery must give {}, not {}",
                   Count(static_cast<int64_t>(wanted), "column"), width);
  }

  void AddJoin(Join join, ColumnIds defines) const {
    clause_.plan->Add({.step = std::move(join),
                       .defines = std::move(defines),
                       .inputs = {query_.relation.node},
                       .origin = origin_});
  }

  Term Call(std::string_view name, const std::vector<Term>& arguments) const {
    return planning_.Call(name, arguments);
  }

  const Clause& clause_;
  Planning& planning_;
  JoinedQuery query_;
  Origin origin_;
};

}  // namespace

bool IsSubqueryUse(const sql::Expr& expr) {
  if (expr.query) return true;
  if (expr.args.empty() || !expr.args.back()->query) return false;
  return (IsCallOf(expr, "IN") && expr.args.size() == 2) || IsCallOf(expr, "EXISTS") ||
         IsCallOf(expr, "SOME") || IsCallOf(expr, "ALL");
}

Term BindSubqueryUse(const Clause& clause, const sql::Expr& expr, bool null_is_false) {
  if (clause.plan == nullptr) return Error("a subquery is not supported in {}", clause.name);
  ARROW_RETURN_NOT_OK(CheckSize(*clause.plan->top(), expr.span));
  const sql::Expr& subquery = expr.query ? expr : *expr.args.back();
  ARROW_ASSIGN_OR_RAISE(JoinedQuery query, BindJoinedQuery(clause, *subquery.query));
  // A later row of the subquery can only add to the rows that pass a plain IN or EXISTS.
  const SubqueryBinder binder(clause, std::move(query),
                              {"a subquery", subquery.span, !null_is_false});
  if (expr.query) return binder.Value();
  if (expr.text == "EXISTS") return binder.Exists();
  if (expr.text == "IN") return binder.Some(*expr.args[0], "=", false, null_is_false);
  const std::string& operation = expr.args[1]->text;
  if (expr.text == "SOME") return binder.Some(*expr.args[0], operation, false, null_is_false);
  return clause.planning().Call("NOT", {binder.Some(*expr.args[0], operation, true, false)});
}

Result<JoinedQuery> BindJoinedQuery(const Clause& clause, const sql::Query& query) {
  Planning& planning = clause.planning();
  Correlation correlation{.outer = &clause};
  Environment inner = clause.environment;
  inner.correlation = &correlation;
  JoinedQuery joined;
  ARROW_ASSIGN_OR_RAISE(joined.relation, BindQuery(inner, query));
  if (correlation.values.empty()) return joined;
  // On a stream a plain join keeps less state, and may be one of windows.
  if (FindUnboundedScan(*clause.plan->base()) != nullptr ||
      FindUnboundedScan(*joined.relation.node) != nullptr) {
    ARROW_ASSIGN_OR_RAISE(const auto pulled,
                          PullUpConditions(planning, correlation, joined.relation.node));
    if (pulled) return JoinedQuery{joined.relation, *pulled};
  }
  ARROW_ASSIGN_OR_RAISE(
      joined.relation.node,
      Decorrelate(planning, joined.relation.node, correlation, clause.plan->base(), query.span));
  ARROW_ASSIGN_OR_RAISE(joined.conditions,
                        MatchAll(planning, correlation.values, correlation.proxies));
  return joined;
}

}  // namespace inlet::planner
