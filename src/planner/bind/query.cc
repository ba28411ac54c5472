#include "planner/bind/binder.h"

namespace inlet::planner {
namespace {

Result<Relation> BindValues(Planning& planning, const sql::Values& syntax) {
  Values values;
  for (const sql::Values::Row& row : syntax.rows) {
    Expressions& cells = values.rows.emplace_back();
    for (const sql::ExprPtr& cell : row.values) {
      ARROW_ASSIGN_OR_RAISE(cells.emplace_back(),
                            BindExpression({.environment = {planning}, .name = "VALUES"}, *cell));
    }
  }
  Scope columns;
  for (size_t index = 0; index < values.rows.front().size(); ++index) {
    Type type = values.rows.front()[index]->type();
    for (size_t row = 1; row < values.rows.size(); ++row) {
      const Type& other = values.rows[row][index]->type();
      const std::optional<Type> common = CommonType({type, other});
      if (!common) {
        return ErrorAt(syntax.rows[row].values[index]->span,
                       "this value is of type {}, but those above it are of type {}; CAST it",
                       other.ToString(), type.ToString());
      }
      type = *common;
    }
    for (Expressions& cells : values.rows) {
      ARROW_ASSIGN_OR_RAISE(cells[index], planning.Widen(cells[index], type));
    }
    const std::string name = fmt::format("EXPR${}", index);
    columns.push_back({.name = name, .value = planning.columns.Add(type, name)});
  }
  return Relation{MakeNode({.step = std::move(values), .defines = IdsOf(ValuesOf(columns))}),
                  columns};
}

Result<Relation> BindUnordered(const Environment& environment, const sql::Query& query) {
  if (const auto* values = std::get_if<sql::Values>(&query.body)) {
    return BindValues(environment.planning, *values);
  }
  if (const auto* operation = std::get_if<sql::SetOperation>(&query.body)) {
    return BindSetOperation(environment, *operation, query.span);
  }
  return BindQuery(environment, *std::get<sql::QueryPtr>(query.body));
}

Result<Relation> BindBody(const Environment& environment, const sql::Query& query) {
  if (const auto* select = std::get_if<sql::Select>(&query.body)) {
    return BindSelect(environment, *select, query);
  }
  ARROW_ASSIGN_OR_RAISE(const Relation body, BindUnordered(environment, query));
  PlanBuilder plan(environment.planning.columns, body.node);
  const Clause clause{environment, "ORDER BY", &body.columns, &plan,
                      nullptr,     nullptr,    &body.columns};
  ARROW_RETURN_NOT_OK(BindOrder(clause, query, nullptr));
  return Relation{plan.top(), body.columns};
}

}  // namespace

NodePtr SingleRow() { return MakeNode({.step = Values{{Expressions()}}}); }

Result<Relation> BindQuery(const Environment& environment, const sql::Query& query) {
  CommonTables common{.outer = environment.common_tables};
  Environment inner = environment;
  inner.common_tables = &common;
  for (const sql::CommonTable& table : query.with) {
    ARROW_ASSIGN_OR_RAISE(Relation relation, BindQuery(inner, *table.query));
    ARROW_RETURN_NOT_OK(RenameColumns(relation.columns, table.columns));
    common.tables.insert_or_assign(table.name.text, std::move(relation));
  }
  ARROW_ASSIGN_OR_RAISE(Relation relation, BindBody(inner, query));
  ARROW_RETURN_NOT_OK(CheckSize(*relation.node, query.span));
  return relation;
}

}  // namespace inlet::planner
