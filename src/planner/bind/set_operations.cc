#include "base/text.h"
#include "planner/bind/binder.h"
#include "planner/bind/over.h"

namespace inlet::planner {
namespace {

Result<NamedColumn> UniteColumn(Planning& planning, const std::vector<Relation>& inputs,
                                size_t index) {
  const NamedColumn& first = inputs.front().columns[index];
  Type type = first.value->type();
  Role role = planning.columns.role(first.value->column());
  for (const Relation& input : inputs) {
    const ExpressionPtr& value = input.columns[index].value;
    const std::optional<Type> common = CommonType({type, value->type()});
    if (!common) {
      return Error(
          "column {} ('{}') is of type {} in one query and {} in another; CAST one of them",
          index + 1, first.name, type.ToString(), value->type().ToString());
    }
    type = *common;
    if (planning.columns.role(value->column()) != role) role = Role::kPlain;
  }
  return NamedColumn{.name = first.name, .value = planning.columns.Add(type, first.name, role)};
}

/// Adds which side a row is of and, for ALL, which copy of the row it is.
Relation TagSide(Planning& planning, Relation side, bool is_left, bool all, const Origin& origin) {
  PlanBuilder plan(planning.columns, side.node);
  if (all) {
    const Over copies{{.partition = IdsOf(ValuesOf(side.columns))}};
    side.columns.push_back({.value = AddRowNumber(planning.columns, plan, copies, origin)});
  }
  side.columns.push_back({.value = plan.Hold(MakeBooleanLiteral(is_left))});
  return {plan.top(), std::move(side.columns)};
}

/// INTERSECT or EXCEPT: equal rows are grouped, and their tags show which sides have them.
Result<Relation> Compare(Planning& planning, const Relation& left, const Relation& right,
                         const sql::SetOperation& operation, const Origin& origin) {
  ARROW_ASSIGN_OR_RAISE(
      Relation both, UnionAll(planning, {TagSide(planning, left, true, operation.all, origin),
                                         TagSide(planning, right, false, operation.all, origin)}));
  ColumnIds keys = IdsOf(ValuesOf(both.columns));
  const ColumnId tag = keys.back();
  keys.pop_back();
  const Type boolean = Type::Of(TypeId::kBoolean);
  const ExpressionPtr only_left = planning.columns.Add(boolean);
  const ExpressionPtr in_left = planning.columns.Add(boolean);
  PlanBuilder plan(planning.columns, both.node);
  plan.Add({.step = Aggregate{keys,
                              {{.reduction = Reduction::kMin, .argument = tag, .type = boolean},
                               {.reduction = Reduction::kMax, .argument = tag, .type = boolean}}},
            .defines = IdsOf({only_left, in_left}),
            .origin = origin});
  ExpressionPtr kept = only_left;
  if (operation.kind == sql::SetOperation::Kind::kIntersect) {
    ARROW_ASSIGN_OR_RAISE(kept, planning.Call("AND", {in_left, planning.Call("NOT", {only_left})}));
  }
  plan.Add({.step = Filter{kept}});
  both.columns.resize(left.columns.size());
  ARROW_RETURN_NOT_OK(CheckSize(*plan.top(), origin.span));
  return Relation{plan.top(), std::move(both.columns)};
}

}  // namespace

Result<Relation> UnionAll(Planning& planning, const std::vector<Relation>& inputs) {
  Scope columns;
  for (size_t index = 0; index < inputs.front().columns.size(); ++index) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), UniteColumn(planning, inputs, index));
  }
  Union all;
  std::vector<NodePtr> nodes;
  for (const Relation& input : inputs) {
    PlanBuilder plan(planning.columns, input.node);
    ColumnIds& ids = all.columns.emplace_back();
    for (size_t index = 0; index < columns.size(); ++index) {
      ARROW_ASSIGN_OR_RAISE(
          const ExpressionPtr value,
          planning.Widen(input.columns[index].value, columns[index].value->type()));
      ids.push_back(plan.Hold(value, columns[index].name)->column());
    }
    nodes.push_back(plan.top());
  }
  return Relation{MakeNode({std::move(all), IdsOf(ValuesOf(columns)), std::move(nodes), {}, {}}),
                  columns};
}

Result<Relation> BindSetOperation(const Environment& environment,
                                  const sql::SetOperation& operation, const Span& span) {
  Planning& planning = environment.planning;
  const std::string name = operation.kind == sql::SetOperation::Kind::kUnion       ? "UNION"
                           : operation.kind == sql::SetOperation::Kind::kIntersect ? "INTERSECT"
                                                                                   : "EXCEPT";
  std::vector<Relation> inputs;
  for (const sql::QueryPtr& query : operation.inputs) {
    ARROW_ASSIGN_OR_RAISE(inputs.emplace_back(), BindQuery(environment, *query));
    if (inputs.back().columns.size() != inputs.front().columns.size()) {
      return ErrorAt(query->span, "this query has {}, but the first of the {} has {}",
                     Count(std::ssize(inputs.back().columns), "column"), name,
                     inputs.front().columns.size());
    }
  }
  const Span& second = operation.inputs[1]->span;
  if (operation.kind != sql::SetOperation::Kind::kUnion) {
    Relation result = inputs.front();
    for (const Relation& input : std::span(inputs).subspan(1)) {
      ARROW_ASSIGN_OR_RAISE(
          result, Locate(Compare(planning, result, input, operation, {name, second, true}), span));
    }
    return result;
  }
  ARROW_ASSIGN_OR_RAISE(Relation all, Locate(UnionAll(planning, inputs), span));
  if (!operation.all) {
    all.node = MakeNode({.step = Aggregate{.keys = all.node->defines},
                         .inputs = {all.node},
                         .origin = {"UNION without ALL", second, true}});
  }
  return all;
}

}  // namespace inlet::planner
