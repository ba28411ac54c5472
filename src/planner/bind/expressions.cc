#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "planner/bind/aggregates.h"
#include "planner/bind/binder.h"
#include "planner/bind/grouping.h"
#include "planner/bind/match_recognize.h"
#include "planner/bind/over.h"
#include "sql/generators.h"

namespace inlet::planner {
namespace {

using Kind = sql::Expr::Kind;

Term AccessField(const ExpressionPtr& row, const std::string& name, bool any_case) {
  const Fields& fields = row->type().fields;
  const auto found = std::ranges::find_if(
      fields, [&](const Field& field) { return SameName(field.name, name, any_case); });
  return MakeFieldAccess(row, found == fields.end() ? name : found->name);
}

/// The column's fields that the rest of the name picks. With a `grouping`, the column or one of
/// the fields on the way must be a key.
Term FollowPath(const ColumnMatch& match, const sql::Expr& expr, const Grouping* grouping) {
  ExpressionPtr value = match.column->value;
  for (size_t part = match.parts;; ++part) {
    if (const ExpressionPtr key = grouping != nullptr ? grouping->FindKey(*value) : nullptr) {
      value = key;
      grouping = nullptr;
    }
    if (part == expr.path.size()) break;
    ARROW_ASSIGN_OR_RAISE(value, AccessField(value, expr.path[part], expr.hive));
  }
  if (grouping != nullptr) return NotGrouped(match.column->name);
  return value;
}

ExpressionPtr ProxyFor(const ExpressionPtr& value, Correlation& correlation, Columns& columns) {
  const auto found = std::ranges::find(correlation.values, value->Key(), &Expression::Key);
  if (found != correlation.values.end()) {
    return correlation.proxies[found - correlation.values.begin()];
  }
  correlation.values.push_back(value);
  return correlation.proxies.emplace_back(columns.Add(value->type(), "outer." + value->ToString()));
}

/// Null if neither this query nor one around it has the column.
Term FindColumn(const Clause& clause, const sql::Expr& expr) {
  for (const Scope* scope : {clause.selected, clause.scope}) {
    if (scope == nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(const ColumnMatch match, FindInScope(*scope, expr.path, expr.hive));
    if (match.column == nullptr) continue;
    return FollowPath(match, expr, scope == clause.selected ? nullptr : clause.grouping);
  }
  Correlation* correlation = clause.environment.correlation;
  if (correlation == nullptr) return ExpressionPtr();
  Clause outer = *correlation->outer;
  outer.selected = nullptr;
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value, FindColumn(outer, expr));
  return value ? ProxyFor(value, *correlation, clause.planning().columns) : value;
}

Term BindColumn(const Clause& clause, const sql::Expr& expr) {
  ARROW_ASSIGN_OR_RAISE(ExpressionPtr value, FindColumn(clause, expr));
  if (value) return value;
  if (expr.path.size() == 1 && ToUpper(expr.path[0]) == "PI")
    return clause.planning().Call("PI", {});
  return UnknownColumn(clause.scope != nullptr ? *clause.scope : Scope(), expr.path);
}

/// Hive divides integers as doubles, and counts an array's elements from 0.
Status AdaptHiveArguments(const Planning& planning, const std::string& name, Expressions& values) {
  if (name == "/" && values[0]->type().is_integer() && values[1]->type().is_integer()) {
    return planning.Cast(values[0], Type::Of(TypeId::kDouble)).Value(&values[0]);
  }
  if (name == "ITEM" && values[0]->type().id == TypeId::kArray) {
    return planning.Call("+", {values[1], MakeIntegerLiteral(1)}).Value(&values[1]);
  }
  return Status::OK();
}

Term BindScalarCall(const Clause& clause, const sql::Expr& expr) {
  if (expr.distinct || expr.filter || expr.ignore_nulls || !expr.within_group.empty()) {
    return Error("{} is not an aggregate function that Inlet has; there are {}", expr.text,
                 fmt::join(ListAggregates(), ", "));
  }
  if (!expr.arg_names.empty()) return Error("{} takes no named arguments", expr.text);
  Expressions arguments;
  for (const sql::ExprPtr& argument : expr.args) {
    ARROW_ASSIGN_OR_RAISE(arguments.emplace_back(), BindExpression(clause, *argument));
  }
  if (expr.type) arguments.push_back(MakeNullLiteral(*expr.type));
  FunctionContext functions = clause.planning().functions;
  if (expr.hive) {
    functions.hive_module = true;
    ARROW_RETURN_NOT_OK(AdaptHiveArguments(clause.planning(), expr.text, arguments));
  }
  return MakeCall(expr.text, std::move(arguments), functions);
}

/// A name is checked before the arguments, which a misspelt aggregate would leave ungrouped.
Status CheckFunctionName(const sql::Expr& call) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all = ListAggregates();
    for (std::string& name : ListOverFunctions()) all.push_back(std::move(name));
    for (FunctionInfo& function : ListFunctions()) all.push_back(std::move(function.name));
    return all;
  }();
  if (NeedsGrouping(call) || std::ranges::count(names, call.text) > 0) return Status::OK();
  if (sql::IsGenerator(call)) {
    return Error(
        "{0} gives rows, so it cannot be part of an expression; write FROM ... LATERAL VIEW "
        "{0}(...) name AS column",
        call.text);
  }
  return Error("unknown function '{}'{}", Excerpt(call.text), DidYouMean(call.text, names));
}

Term BindCurrentWatermark(const Clause& clause, const sql::Expr& call) {
  Planning& planning = clause.planning();
  if (clause.plan == nullptr) return Error("CURRENT_WATERMARK is not allowed in {}", clause.name);
  if (call.args.size() != 1) return Error("CURRENT_WATERMARK takes one argument");
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr time, BindToColumn(clause, *call.args[0]));
  if (planning.columns.role(time->column()) != Role::kEventTime) {
    return ErrorAt(call.args[0]->span, "CURRENT_WATERMARK takes a column with a WATERMARK");
  }
  ExpressionPtr watermark = planning.columns.Add({.id = time->type().id, .precision = 3});
  clause.plan->Add({.step = CurrentWatermark{time->column()},
                    .defines = {watermark->column()},
                    .origin = {call.text, call.span}});
  planning.reads_watermarks = true;
  return watermark;
}

Term BindCall(const Clause& clause, const sql::Expr& expr) {
  if (expr.text == "CURRENT_WATERMARK") return BindCurrentWatermark(clause, expr);
  ARROW_RETURN_NOT_OK(CheckFunctionName(expr));
  if (expr.over) return BindOver(clause, expr);
  if (NeedsOver(expr.text)) return Error("{} needs an OVER clause", expr.text);
  if (!NeedsGrouping(expr)) return BindScalarCall(clause, expr);
  if (clause.grouping != nullptr) return clause.grouping->BindCall(expr);
  return Error("aggregate function {} is not allowed in {}{}", expr.text, clause.name,
               clause.name == "WHERE" ? "; use HAVING" : "");
}

Term BindCast(const Clause& clause, const sql::Expr& expr) {
  ARROW_ASSIGN_OR_RAISE(ExpressionPtr input, BindExpression(clause, *expr.args[0]));
  const auto cast = expr.text == "TRY_CAST" || expr.hive ? MakeTryCast : MakeCast;
  return cast(std::move(input), *expr.type, clause.planning().functions);
}

Term BindByKind(const Clause& clause, const sql::Expr& expr) {
  switch (expr.kind) {
    case Kind::kNull:
      return MakeNullLiteral();
    case Kind::kBoolean:
      if (expr.text == "UNKNOWN") return MakeNullLiteral(Type::Of(TypeId::kBoolean));
      return MakeBooleanLiteral(expr.text == "TRUE");
    case Kind::kNumber:
      return MakeNumberLiteral(expr.text);
    case Kind::kString:
      return MakeStringLiteral(expr.text);
    case Kind::kBinary:
      return MakeBinaryLiteral(expr.text);
    case Kind::kDateTime:
      return MakeTemporalLiteral(expr.type->id, expr.text);
    case Kind::kInterval:
      return MakeIntervalLiteral(expr.type->id, ParseInteger(expr.text).value());
    case Kind::kSymbol:
      return MakeSymbol(expr.text);
    case Kind::kColumn:
      return BindColumn(clause, expr);
    case Kind::kField: {
      ARROW_ASSIGN_OR_RAISE(const ExpressionPtr row, BindExpression(clause, *expr.args[0]));
      return AccessField(row, expr.text, expr.hive);
    }
    case Kind::kCast:
      return BindCast(clause, expr);
    case Kind::kCall:
      return BindCall(clause, expr);
    default:
      return Error("* is allowed only in a select list and in COUNT(*)");
  }
}

}  // namespace

Term BindExpression(const Clause& clause, const sql::Expr& expr) {
  if (IsSubqueryUse(expr)) return Locate(BindSubqueryUse(clause, expr, false), expr.span);
  if (clause.pattern != nullptr) {
    ARROW_ASSIGN_OR_RAISE(ExpressionPtr value, Locate(clause.pattern->Bind(expr), expr.span));
    if (value) return value;
  }
  if (clause.grouping != nullptr && !expr.args.empty()) {
    if (ExpressionPtr key = clause.grouping->FindKey(expr)) return key;
  }
  ARROW_ASSIGN_OR_RAISE(ExpressionPtr value, Locate(BindByKind(clause, expr), expr.span));
  return WithSpan(std::move(value), expr.span);
}

Term BindCondition(const Clause& clause, const sql::Expr& expr) {
  if (IsCallOf(expr, "AND") && std::ranges::any_of(expr.args, [](const sql::ExprPtr& argument) {
        return IsSubqueryUse(*argument);
      })) {
    Expressions conditions;
    for (const sql::ExprPtr& argument : expr.args) {
      ARROW_ASSIGN_OR_RAISE(conditions.emplace_back(), BindCondition(clause, *argument));
    }
    return clause.planning().All(conditions);
  }
  ARROW_ASSIGN_OR_RAISE(ExpressionPtr value,
                        IsSubqueryUse(expr) ? Locate(BindSubqueryUse(clause, expr, true), expr.span)
                                            : BindExpression(clause, expr));
  if (value->type().id == TypeId::kNull) return MakeBooleanLiteral(false);
  if (value->type().id == TypeId::kBoolean) return value;
  return ErrorAt(expr.span, "{} needs a condition, but this is of type {}; compare it with a value",
                 clause.name, value->type().WithNullable(true).ToString());
}

Term BindToColumn(const Clause& clause, const sql::Expr& expr) {
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value, BindExpression(clause, expr));
  return clause.plan->Hold(value);
}

Result<SortColumn> MakeSortColumn(const ExpressionPtr& column, const sql::SortKey& key) {
  if (column->type().is_nested()) {
    return ErrorAt(key.expr->span, "sorting by a value of type {} is not supported; name its parts",
                   column->type().ToString());
  }
  return SortColumn{column->column(), key.descending, key.nulls_first.value_or(!key.descending)};
}

std::vector<const sql::Expr*> Children(const sql::Expr& expr) {
  std::vector<const sql::Expr*> children;
  for (const sql::ExprPtr& argument : expr.args) children.push_back(argument.get());
  if (expr.filter) children.push_back(expr.filter.get());
  if (expr.over) {
    for (const sql::ExprPtr& key : expr.over->partition_by) children.push_back(key.get());
    for (const sql::SortKey& key : expr.over->order_by) children.push_back(key.expr.get());
  }
  return children;
}

bool IsCallOf(const sql::Expr& expr, std::string_view name) {
  return expr.kind == Kind::kCall && expr.text == name;
}

}  // namespace inlet::planner
