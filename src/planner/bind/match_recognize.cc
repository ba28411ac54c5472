// What an expression reads of one row is computed before the match, as a column of that row. The
// rest of a condition is evaluated over navigations, and the rest of a measure after the match.
#include "planner/bind/match_recognize.h"

#include <arrow/array.h>

#include <algorithm>

#include "base/text.h"
#include "planner/bind/aggregates.h"
#include "planner/bind/time_windows.h"
#include "planner/layout.h"

namespace inlet::planner {
namespace {

class MatchBinder : private PatternScope {
 public:
  MatchBinder(const Environment& environment, const sql::MatchRecognize& syntax, Relation input)
      : planning_(environment.planning),
        syntax_(syntax),
        scope_(std::move(input.columns)),
        plan_(planning_.columns, input.node),
        row_clause_{environment, "MATCH_RECOGNIZE", &scope_, &plan_} {}

  Result<Relation> Bind(const Span& span) {
    Scope columns;
    ARROW_RETURN_NOT_OK(BindKeys(columns));
    ARROW_RETURN_NOT_OK(BindPattern());
    for (const sql::PatternDefinition& definition : syntax_.definitions)
      ARROW_RETURN_NOT_OK(BindDefinition(definition));
    for (const auto& [expr, name] : syntax_.measures) {
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value,
                            BindExpression(MatchClause("MEASURES"), *expr));
      columns.push_back({.name = name, .value = value});
    }
    step_.pattern.measures = navigations_;
    plan_.Add({.step = step_, .defines = stand_ins_, .origin = {"MATCH_RECOGNIZE", span}});
    PlanBuilder above(planning_.columns, plan_.top());
    for (NamedColumn& column : columns) column.value = above.Hold(column.value, column.name);
    return Relation{above.top(), std::move(columns)};
  }

 private:
  Clause MatchClause(std::string_view name) {
    return {.environment = {planning_}, .name = name, .pattern = this};
  }

  Status BindKeys(Scope& columns) {
    for (const sql::ExprPtr& key : syntax_.partition_by) {
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr column, BindToColumn(row_clause_, *key));
      step_.keys.push_back(column->column());
      columns.push_back(
          {.name = key->path.empty() ? column->name() : key->path.back(), .value = column});
    }
    for (const sql::SortKey& key : syntax_.order_by) {
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr column, BindToColumn(row_clause_, *key.expr));
      ARROW_ASSIGN_OR_RAISE(step_.order.emplace_back(), MakeSortColumn(column, key));
    }
    if (planning_.columns.IsTimeAttribute(step_.order[0].column) && !step_.order[0].descending)
      return Status::OK();
    return ErrorAt(syntax_.order_by[0].expr->span,
                   "MATCH_RECOGNIZE must sort first by a time attribute, rising: a column with a "
                   "WATERMARK, or PROCTIME()");
  }

  std::optional<size_t> FindVariable(const std::string& name) const {
    const std::vector<PatternVariable>& variables = step_.pattern.variables;
    const auto found = std::ranges::find(variables, name, &PatternVariable::name);
    return found != variables.end() ? std::optional<size_t>(found - variables.begin())
                                    : std::nullopt;
  }

  Result<size_t> GetVariable(const sql::Identifier& name) const {
    if (const std::optional<size_t> variable = FindVariable(name.text)) return *variable;
    return ErrorAt(name.span, "the PATTERN has no variable {}", name.text);
  }

  Status BindPattern() {
    Pattern& pattern = step_.pattern;
    const Scope row = scope_;
    for (const auto& [name, least, most, is_greedy] : syntax_.pattern) {
      if (FindVariable(name.text))
        return ErrorAt(name.span, "variable {} is in the PATTERN twice; give each its own name",
                       name.text);
      pattern.variables.push_back(
          {.name = name.text, .least = least, .most = most, .is_greedy = is_greedy});
      for (const NamedColumn& column : row)
        scope_.push_back({{name.text}, column.name, column.value, /*needs_table=*/true});
    }
    const sql::PatternTerm& last = syntax_.pattern.back();
    if (std::ranges::all_of(syntax_.pattern, [](const auto& term) { return term.least == 0; })) {
      return ErrorAt(last.variable.span,
                     "this PATTERN matches no rows too; one variable must take at least one");
    }
    if (last.is_greedy && last.least != last.most) {
      return ErrorAt(last.variable.span,
                     "a PATTERN cannot end with a greedy quantifier, as in Flink; add a last "
                     "variable for the row that ends the match, or make it reluctant with ?");
    }
    if (syntax_.within) {
      ARROW_ASSIGN_OR_RAISE(pattern.within, BindMillis(planning_, *syntax_.within));
    }
    pattern.skip.kind = static_cast<MatchSkip::Kind>(syntax_.skip);
    if (syntax_.skip_variable.text.empty()) return Status::OK();
    return GetVariable(syntax_.skip_variable).Value(&pattern.skip.variable);
  }

  // A condition on the current row alone is computed for whole batches.
  Status BindDefinition(const sql::PatternDefinition& definition) {
    ARROW_ASSIGN_OR_RAISE(const size_t index, GetVariable(definition.variable));
    PatternVariable& variable = step_.pattern.variables[index];
    if (variable.condition)
      return ErrorAt(definition.variable.span, "variable {} is defined twice", variable.name);
    ARROW_ASSIGN_OR_RAISE(ExpressionPtr condition,
                          BindCondition(MatchClause("DEFINE"), *definition.condition));
    const auto is_current = [&](const Navigation& each) {
      return each.kind == Navigation::Kind::kLast && each.offset == 0 &&
             each.variable.value_or(index) == index;
    };
    if (std::ranges::all_of(navigations_, is_current)) {
      const Layout index_of(stand_ins_);
      ARROW_ASSIGN_OR_RAISE(
          condition, ReplaceColumns(condition, [&](const Expression& column) {
            return AsNullable(
                planning_.columns[navigations_[index_of(column.column())].call.argument]);
          }));
      navigations_.clear();
      stand_ins_.clear();
      condition = StandIn({.call = ValueCall(plan_.Hold(condition))});
    }
    ARROW_ASSIGN_OR_RAISE(variable.condition, Layout(std::exchange(stand_ins_, {}))(condition));
    variable.navigations = std::exchange(navigations_, {});
    return Status::OK();
  }

  static AggregateCall ValueCall(const ExpressionPtr& column) {
    return {.argument = column->column(), .type = column->type().WithNullable(true)};
  }

  ExpressionPtr StandIn(const Navigation& navigation, Role role = Role::kPlain) {
    const size_t index = std::ranges::find(navigations_, navigation) - navigations_.begin();
    if (index == navigations_.size()) {
      navigations_.push_back(navigation);
      stand_ins_.push_back(planning_.columns.Add(navigation.call.type, {}, role)->column());
    }
    return planning_.columns[stand_ins_[index]];
  }

  /// Notes the one variable whose rows an expression reads.
  Status FindVariableOf(const sql::Expr& expr, std::optional<size_t>& variable) const {
    const std::optional<size_t> own = expr.path.empty() ? std::nullopt : FindVariable(expr.path[0]);
    if (own && (expr.path.size() > 1 || expr.kind == sql::Expr::Kind::kStar) &&
        std::exchange(variable, own).value_or(*own) != *own) {
      return ErrorAt(expr.span,
                     "FIRST, LAST and an aggregate can read the rows of only one pattern variable");
    }
    for (const sql::Expr* child : Children(expr))
      ARROW_RETURN_NOT_OK(FindVariableOf(*child, variable));
    return Status::OK();
  }

  Term BindTime(const sql::Expr& call) {
    const ExpressionPtr time = planning_.columns[step_.order[0].column];
    if (call.text == "MATCH_PROCTIME") return planning_.Call("PROCTIME", {});
    if (planning_.columns.role(time->column()) != Role::kEventTime)
      return Error("MATCH_ROWTIME needs ORDER BY an event time");
    return StandIn({.kind = Navigation::Kind::kTime, .call = ValueCall(time)}, Role::kEventTime);
  }

  Term BindFirstOrLast(const sql::Expr& call, Navigation navigation) {
    if (call.args.empty() || call.args.size() > 2)
      return Error("{} takes a value, and perhaps an offset", call.text);
    if (call.args.size() == 2) {
      const sql::Expr& offset = *call.args[1];
      navigation.offset =
          offset.kind == sql::Expr::Kind::kNumber ? ParseInteger(offset.text).value_or(-1) : -1;
      if (navigation.offset < 0)
        return ErrorAt(offset.span, "this must be a constant integer, 0 or more");
    }
    if (call.text == "FIRST") navigation.kind = Navigation::Kind::kFirst;
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr column, BindToColumn(row_clause_, *call.args[0]));
    navigation.call = ValueCall(column);
    return StandIn(navigation);
  }

  Term Bind(const sql::Expr& expr) override {
    if (IsCallOf(expr, "MATCH_ROWTIME") || IsCallOf(expr, "MATCH_PROCTIME")) return BindTime(expr);
    if (IsCallOf(expr, "PREV") || IsCallOf(expr, "NEXT")) {
      return Error(
          "{} is not supported, as in Flink; LAST(A.x, 1) gives the row of A before the last",
          expr.text);
    }
    const bool picks = IsCallOf(expr, "FIRST") || IsCallOf(expr, "LAST");
    const bool aggregates =
        expr.kind == sql::Expr::Kind::kCall && IsAggregate(expr.text) && !expr.over;
    if (!picks && !aggregates && expr.kind != sql::Expr::Kind::kColumn) return ExpressionPtr();
    Navigation navigation;
    ARROW_RETURN_NOT_OK(FindVariableOf(expr, navigation.variable));
    if (picks) return BindFirstOrLast(expr, navigation);
    if (aggregates) {
      return BindAggregate(row_clause_, expr, [&](const AggregateCall& call) {
        return StandIn(
            {.kind = Navigation::Kind::kAggregate, .variable = navigation.variable, .call = call});
      });
    }
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr column, BindToColumn(row_clause_, expr));
    navigation.call = ValueCall(column);
    return StandIn(navigation);
  }

  Planning& planning_;
  const sql::MatchRecognize& syntax_;
  /// The scope has each column of a row once more for each variable.
  Scope scope_;
  PlanBuilder plan_;
  const Clause row_clause_;
  Match step_;
  /// These are the navigations of the clause that is being bound, and the columns that stand for
  /// them.
  std::vector<Navigation> navigations_;
  ColumnIds stand_ins_;
};

}  // namespace

Result<Relation> BindMatchRecognize(const Environment& environment,
                                    const sql::MatchRecognize& syntax, const Span& span) {
  ARROW_ASSIGN_OR_RAISE(Relation input, BindFrom(environment, *syntax.input));
  return MatchBinder(environment, syntax, std::move(input)).Bind(span);
}

}  // namespace inlet::planner
