// This binds what makes rows of one row's values: UNNEST, and Hive's generators.
#include "planner/bind/table_functions.h"

#include "base/text.h"
#include "sql/generators.h"

namespace inlet::planner {
namespace {

struct Unnested {
  ExpressionPtr element;
  /// The position counts from 1.
  ExpressionPtr position;
};

Unnested AddUnnest(const Clause& clause, const ExpressionPtr& collection, bool outer,
                   const Span& span) {
  const Type& type = collection->type();
  Type element_type = type.id == TypeId::kMap ? Type::Row(type.fields) : type.fields[0].type;
  element_type.nullable |= outer;
  Columns& all = clause.planning().columns;
  Unnested added{all.Add(element_type), all.Add(Type::Of(TypeId::kInt).WithNullable(outer))};
  clause.plan->Add({.step = Unnest{collection->column(), outer},
                    .defines = IdsOf({added.element, added.position}),
                    .origin = {std::string(clause.name), span}});
  return added;
}

Status AddFieldColumns(const ExpressionPtr& row, bool in_capitals, PlanBuilder& plan,
                       Scope& columns) {
  for (const Field& field : row->type().fields) {
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value, MakeFieldAccess(row, field.name));
    const std::string name = in_capitals ? ToUpper(field.name) : field.name;
    columns.push_back({.name = name, .value = plan.Hold(value, name)});
  }
  return Status::OK();
}

/// `name_count` is how many names the query gives the columns.
Result<Scope> BindExplode(const Clause& clause, const sql::Expr& call, bool outer,
                          size_t name_count) {
  if (call.args.size() != 1 || call.distinct || call.filter || call.over) {
    return ErrorAt(call.span, "{} takes one ARRAY or MAP", call.text);
  }
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr collection, BindToColumn(clause, *call.args[0]));
  const Type& type = collection->type();
  if (!type.is_nested() || type.id == TypeId::kRow) {
    return ErrorAt(call.args[0]->span, "{} takes an ARRAY or a MAP, not {}{}", call.text,
                   type.ToString(), type.is_string() ? "; SPLIT makes an array of a string" : "");
  }
  const auto [element, position] = AddUnnest(clause, collection, outer, call.span);
  Scope columns;
  if (call.text == "POSEXPLODE") {
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr from_zero,
                          clause.planning().Call("-", {position, MakeIntegerLiteral(1)}));
    columns.push_back({.name = "pos", .value = clause.plan->Hold(from_zero, "pos")});
  }
  // Hive leaves a row whole, so a name for each of its fields can mean only one thing.
  const bool names_fields = element->type().id == TypeId::kRow && name_count > columns.size() + 1;
  if (type.id == TypeId::kMap || names_fields) {
    ARROW_RETURN_NOT_OK(AddFieldColumns(element, /*in_capitals=*/false, *clause.plan, columns));
  } else {
    columns.push_back({.name = columns.empty() ? "col" : "val", .value = element});
  }
  return columns;
}

Result<Scope> BindGenerator(Clause clause, const sql::Expr& call, bool outer, size_t name_count) {
  clause.name = call.text;
  if (call.text != "JSON_TUPLE") return BindExplode(clause, call, outer, name_count);
  // It gives exactly one row, so it is a function whose ROW is taken apart.
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr row, BindToColumn(clause, call));
  Scope columns;
  ARROW_RETURN_NOT_OK(AddFieldColumns(row, /*in_capitals=*/false, *clause.plan, columns));
  return columns;
}

}  // namespace

Result<Scope> BindUnnest(const Environment& environment, const sql::TableRef& table,
                         const Scope& scope, bool outer, PlanBuilder& plan) {
  const auto& syntax = std::get<sql::Unnest>(table.node);
  if (syntax.args.size() != 1) return ErrorAt(table.span, "UNNEST takes one collection");
  const sql::Expr& argument = *syntax.args[0];
  const Clause clause{environment, "UNNEST", &scope, &plan};
  if (sql::IsGenerator(argument)) {
    return BindGenerator(clause, argument, outer, table.column_aliases.size());
  }
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr collection, BindToColumn(clause, argument));
  const Type& type = collection->type();
  if (!type.is_nested() || type.id == TypeId::kRow) {
    return ErrorAt(argument.span, "UNNEST takes an ARRAY, a MAP or a MULTISET, not {}",
                   type.ToString());
  }
  const auto [element, position] = AddUnnest(clause, collection, outer, table.span);
  const bool is_map = type.id == TypeId::kMap;
  Scope columns;
  // In Hive's dialect a row stays whole, as it does in EXPLODE.
  if (element->type().id == TypeId::kRow && (is_map || !argument.hive)) {
    ARROW_RETURN_NOT_OK(AddFieldColumns(element, /*in_capitals=*/is_map, plan, columns));
  } else {
    columns.push_back({.name = table.alias.empty() ? "EXPR$0" : table.alias, .value = element});
  }
  if (syntax.with_ordinality) columns.push_back({.name = "ORDINALITY", .value = position});
  return columns;
}

Result<Scope> BindSelectedGenerator(const Clause& clause, const sql::SelectItem& item) {
  const sql::Expr& call = *item.expr;
  std::vector<sql::Identifier> names;
  for (const std::string& name : call.path) names.push_back({name, call.span});
  if (!item.alias.empty()) names.push_back({item.alias, call.span});
  ARROW_ASSIGN_OR_RAISE(Scope columns, BindGenerator(clause, call, /*outer=*/false, names.size()));
  ARROW_RETURN_NOT_OK(RenameColumns(columns, names));
  return columns;
}

}  // namespace inlet::planner
