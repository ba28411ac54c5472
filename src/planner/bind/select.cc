#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "planner/bind/binder.h"
#include "planner/bind/grouping.h"
#include "planner/bind/select_hints.h"
#include "planner/bind/table_functions.h"
#include "sql/generators.h"

namespace inlet::planner {
namespace {

using Kind = sql::Expr::Kind;

/// `row.*`, where `row` is no table.
Status ExpandRow(const Clause& clause, const sql::Expr& star, Scope& selected) {
  sql::Expr name = star;
  name.kind = Kind::kColumn;
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr row, BindExpression(clause, name));
  if (row->type().id != TypeId::kRow) {
    return ErrorAt(star.span, "'{}' is neither a table nor a ROW", fmt::join(star.path, "."));
  }
  for (const Field& field : row->type().fields) {
    ARROW_ASSIGN_OR_RAISE(ExpressionPtr value, MakeFieldAccess(row, field.name));
    selected.push_back({.name = field.name, .value = std::move(value)});
  }
  return Status::OK();
}

Status ExpandStar(const Clause& clause, const sql::Expr& star, Scope& selected) {
  const size_t before = selected.size();
  for (const NamedColumn& column : *clause.scope) {
    if (!column.IsIn(star.path, star.hive)) continue;
    const ExpressionPtr value =
        clause.grouping != nullptr ? clause.grouping->FindKey(*column.value) : column.value;
    if (!value) return Locate(NotGrouped(column.name), star.span);
    selected.push_back({.name = column.name, .value = value});
  }
  if (selected.size() > before) {
    MakeNamesUnique(selected);
    return Status::OK();
  }
  if (star.path.empty()) return ErrorAt(star.span, "SELECT * needs a FROM clause");
  return ExpandRow(clause, star, selected);
}

Result<Scope> BindItems(const Clause& clause, const std::vector<sql::SelectItem>& items) {
  Scope selected;
  for (const sql::SelectItem& item : items) {
    const auto& [expr, alias] = item;
    if (sql::IsGenerator(*expr)) {
      // Other items would be computed before or after the new rows, depending on their place.
      if (items.size() > 1) {
        return ErrorAt(expr->span,
                       "{0} must be alone in a select list; beside other columns, write FROM ... "
                       "LATERAL VIEW {0}(...) name AS column",
                       expr->text);
      }
      return BindSelectedGenerator(clause, item);
    }
    if (expr->kind == Kind::kStar) {
      ARROW_RETURN_NOT_OK(ExpandStar(clause, *expr, selected));
      continue;
    }
    NamedColumn column{.name = alias};
    if (alias.empty()) {
      column.name =
          expr->kind == Kind::kColumn ? expr->path.back() : fmt::format("EXPR${}", selected.size());
    }
    ARROW_ASSIGN_OR_RAISE(column.value, BindExpression(clause, *expr));
    selected.push_back(std::move(column));
  }
  for (NamedColumn& column : selected) column.value = clause.plan->Hold(column.value, column.name);
  return selected;
}

Status BindFilter(Clause clause, std::string_view name, const sql::ExprPtr& condition) {
  if (!condition) return Status::OK();
  clause.name = name;
  ARROW_ASSIGN_OR_RAISE(ExpressionPtr value, BindCondition(clause, *condition));
  clause.plan->Add(
      {.step = Filter{std::move(value)}, .origin = {std::string(name), condition->span}});
  return Status::OK();
}

/// What makes the query one of groups, if anything does.
std::optional<Origin> FindGroupingOrigin(const sql::Select& select, const sql::Query& query) {
  if (!select.group_by.empty()) return Origin{"GROUP BY", select.group_by.front()->span};
  if (select.having) return Origin{"HAVING", select.having->span};
  std::vector<sql::ExprPtr> exprs;
  for (const sql::SelectItem& item : select.items) exprs.push_back(item.expr);
  for (const sql::SortKey& key : query.order_by) exprs.push_back(key.expr);
  for (const sql::ExprPtr& expr : exprs) {
    if (const sql::Expr* call = FindGroupedCall(*expr)) return Origin{call->text, call->span};
  }
  return std::nullopt;
}

Term BindOrderKey(const Clause& clause, const sql::Expr& expr) {
  const auto ordinal = expr.kind == Kind::kNumber ? ParseInteger(expr.text) : std::nullopt;
  if (!ordinal) return BindToColumn(clause, expr);
  if (*ordinal < 1 || *ordinal > std::ssize(*clause.selected)) {
    return ErrorAt(expr.span, "there is no column {}: the query has {}", *ordinal,
                   Count(std::ssize(*clause.selected), "column"));
  }
  return (*clause.selected)[*ordinal - 1].value;
}

}  // namespace

Status BindOrder(const Clause& clause, const sql::Query& query, const Origin* distinct) {
  const ColumnIds ids = IdsOf(ValuesOf(*clause.selected));
  const ColumnSet selected(ids.begin(), ids.end());
  Sort sort{.offset = query.offset, .limit = query.limit};
  for (const sql::SortKey& key : query.order_by) {
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr column, BindOrderKey(clause, *key.expr));
    if (distinct != nullptr && !selected.contains(column->column())) {
      return ErrorAt(key.expr->span, "with DISTINCT, ORDER BY can use only what is selected");
    }
    ARROW_ASSIGN_OR_RAISE(sort.order.emplace_back(), MakeSortColumn(column, key));
  }
  if (distinct != nullptr) {
    Origin origin = *distinct;
    origin.updates = !clause.planning().columns.NameWindow(ids);
    clause.plan->Add(
        {.step = Aggregate{.keys = {selected.begin(), selected.end()}}, .origin = origin});
  }
  if (!sort.order.empty()) {
    const Origin origin{"ORDER BY", query.order_by.front().expr->span, sort.limit.has_value()};
    clause.plan->Add({.step = std::move(sort), .origin = origin});
  } else if (sort.limit || sort.offset > 0) {
    const Origin origin{sort.offset > 0 ? "OFFSET" : "LIMIT", query.span};
    clause.plan->Add({.step = std::move(sort), .origin = origin});
  }
  return Status::OK();
}

Result<Relation> BindSelect(const Environment& environment, const sql::Select& select,
                            const sql::Query& query) {
  Relation input{SingleRow(), {}};
  ARROW_RETURN_NOT_OK(CheckHints(select));
  if (select.from) {
    Environment hinted = environment;
    hinted.hints = &select.hints;
    ARROW_ASSIGN_OR_RAISE(input, BindFrom(hinted, *select.from));
  }
  PlanBuilder filtered(environment.planning.columns, input.node);
  Clause clause{environment, "SELECT", &input.columns, &filtered};
  ARROW_RETURN_NOT_OK(BindFilter(clause, "WHERE", select.where));
  input.node = filtered.top();

  PlanBuilder ungrouped(environment.planning.columns, input.node);
  clause.plan = &ungrouped;
  Grouping grouping(environment, input);
  if (std::optional<Origin> origin = FindGroupingOrigin(select, query)) {
    if (select.from) origin->ttls[0] = FindTtlHint(&select.hints, *select.from);
    ARROW_RETURN_NOT_OK(grouping.BindKeys(select.group_by, *std::move(origin)));
    clause.grouping = &grouping;
    clause.plan = &grouping.output();
    ARROW_RETURN_NOT_OK(BindFilter(clause, "HAVING", select.having));
  }
  clause.windows = &select.windows;
  ARROW_ASSIGN_OR_RAISE(const Scope selected, BindItems(clause, select.items));

  clause.name = "ORDER BY";
  clause.selected = &selected;
  const Origin distinct{"DISTINCT", select.items.front().expr->span};
  ARROW_RETURN_NOT_OK(BindOrder(clause, query, select.distinct ? &distinct : nullptr));
  return Relation{clause.plan->top(), selected};
}

}  // namespace inlet::planner
