#include <algorithm>

#include "planner/bind/binder.h"
#include "planner/bind/select_hints.h"

namespace inlet::planner {
namespace {

JoinKind KindOf(const sql::Join& join) {
  switch (join.kind) {
    case sql::Join::Kind::kLeft:
      return JoinKind::kLeft;
    case sql::Join::Kind::kRight:
      return JoinKind::kRight;
    case sql::Join::Kind::kFull:
      return JoinKind::kFull;
    default:
      return JoinKind::kInner;
  }
}

Result<Scope> Concatenate(Scope left, const Scope& right, const Span& span) {
  std::set<std::vector<std::string>> tables;
  for (const NamedColumn& column : left) tables.insert(column.table);
  for (const NamedColumn& column : right) {
    if (!column.table.empty() && tables.contains(column.table)) {
      return ErrorAt(span, "FROM names '{}' twice; give one of them another name with AS",
                     column.table.back());
    }
  }
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Status FilterJoined(const Environment& environment, const sql::Join& join, const Scope& scope,
                    PlanBuilder& plan) {
  if (!join.condition) return Status::OK();
  plan = PlanBuilder(environment.planning.columns, plan.top());
  ARROW_ASSIGN_OR_RAISE(ExpressionPtr condition,
                        BindCondition({environment, "ON", &scope, &plan}, *join.condition));
  plan.Add({.step = Filter{std::move(condition)}, .origin = {"ON", join.condition->span}});
  return Status::OK();
}

Result<Relation> BindJoinedUnnest(const Environment& environment, const sql::Join& join,
                                  const Relation& left) {
  const bool outer = join.kind == sql::Join::Kind::kLeft;
  const bool always = !join.condition || (join.condition->kind == sql::Expr::Kind::kBoolean &&
                                          join.condition->text == "TRUE");
  if (join.natural || !join.using_columns.empty() ||
      (KindOf(join) != JoinKind::kInner && !(outer && always))) {
    return ErrorAt(join.right->span,
                   "UNNEST joins by CROSS JOIN, JOIN ... ON, or LEFT JOIN ... ON TRUE");
  }
  PlanBuilder plan(environment.planning.columns, left.node);
  ARROW_ASSIGN_OR_RAISE(Scope elements,
                        BindUnnest(environment, *join.right, left.columns, outer, plan));
  ARROW_RETURN_NOT_OK(ApplyAlias(*join.right, elements));
  ARROW_ASSIGN_OR_RAISE(Scope scope, Concatenate(left.columns, elements, join.right->span));
  if (!always) ARROW_RETURN_NOT_OK(FilterJoined(environment, join, scope, plan));
  return Relation{plan.top(), std::move(scope)};
}

const sql::Expr* FindAsOf(const sql::Join& join) {
  const auto* named = std::get_if<sql::NamedTable>(&join.right->node);
  const bool can_be_temporal =
      join.kind != sql::Join::Kind::kRight && join.kind != sql::Join::Kind::kFull;
  return named != nullptr && can_be_temporal ? named->as_of.get() : nullptr;
}

Role RoleOf(const Columns& columns, const ExpressionPtr& value) {
  if (IsCallOf(*value, "PROCTIME")) return Role::kProcessingTime;
  return value->kind() == Expression::Kind::kColumn ? columns.role(value->column()) : Role::kPlain;
}

bool IsProcessingTime(const Columns& columns, const Term& time) {
  return time.ok() && *time && RoleOf(columns, *time) == Role::kProcessingTime;
}

/// Returns the time of a join's FOR SYSTEM_TIME AS OF, or null.
Result<ExpressionPtr> BindAsOf(const Environment& environment, const sql::Join& join,
                               const Scope& left) {
  const sql::Expr* as_of = FindAsOf(join);
  if (as_of == nullptr) return nullptr;
  ARROW_ASSIGN_OR_RAISE(ExpressionPtr time,
                        BindExpression({environment, "FOR SYSTEM_TIME AS OF", &left}, *as_of));
  const Role role = RoleOf(environment.planning.columns, time);
  if (role == Role::kEventTime || role == Role::kProcessingTime) return time;
  return ErrorAt(
      as_of->span,
      "FOR SYSTEM_TIME AS OF takes a time attribute of the left table: its column with a "
      "WATERMARK, or for a lookup join a column AS PROCTIME()");
}

Result<JoinTiming> TimeLookupJoin(const Environment& environment, const sql::TableRef& table,
                                  const Node& right) {
  const Node* other = FindNode(right, [](const Node& step) {
    return step.As<Scan>() == nullptr && step.As<Compute>() == nullptr &&
           step.As<Filter>() == nullptr;
  });
  if (other != nullptr) {
    return ErrorAt(table.span,
                   "a lookup join takes a table, or a view that only selects from one and filters "
                   "it; join anything else without FOR SYSTEM_TIME AS OF");
  }
  return JoinTiming{.kind = JoinTiming::Kind::kLookup,
                    .retry = FindRetryHint(environment.hints, table)};
}

Result<JoinTiming> TimeTemporalJoin(const Environment& environment, const sql::Expr& as_of,
                                    const ExpressionPtr& time, const Scope& right) {
  const auto version = std::ranges::find(right, Role::kEventTime, [&](const NamedColumn& column) {
    return RoleOf(environment.planning.columns, column.value);
  });
  if (version == right.end()) {
    return ErrorAt(as_of.span,
                   "a temporal join needs a versioned table, and this one has no event time; give "
                   "it a WATERMARK and a PRIMARY KEY, or look it up as of a column AS PROCTIME()");
  }
  if (version->value->type().id != time->type().id) {
    return ErrorAt(as_of.span,
                   "the event times of a temporal join must have one type, but are {} and {}",
                   time->type().WithNullable(true).ToString(),
                   version->value->type().WithNullable(true).ToString());
  }
  // What a late row finds depends on each watermark before it.
  environment.planning.reads_watermarks = true;
  return JoinTiming{.kind = JoinTiming::Kind::kTemporal,
                    .times = {{time->column(), version->value->column()}}};
}

Result<JoinedQuery> BindRight(const Environment& environment, const sql::Join& join,
                              const Relation& left, PlanBuilder& plan) {
  const auto* derived = std::get_if<sql::DerivedTable>(&join.right->node);
  JoinedQuery right;
  if (derived == nullptr || !derived->lateral) {
    ARROW_ASSIGN_OR_RAISE(
        right.relation,
        (FindAsOf(join) != nullptr ? BindVersionedTable : BindFrom)(environment, *join.right));
    return right;
  }
  if (join.kind == sql::Join::Kind::kRight || join.kind == sql::Join::Kind::kFull) {
    return ErrorAt(join.right->span, "LATERAL cannot follow RIGHT JOIN or FULL JOIN");
  }
  ARROW_ASSIGN_OR_RAISE(
      right, BindJoinedQuery({environment, "LATERAL", &left.columns, &plan}, *derived->query));
  ARROW_RETURN_NOT_OK(ApplyAlias(*join.right, right.relation.columns));
  return right;
}

/// The positions, in the joined columns, of the two sides of a USING column.
using SharedColumn = std::pair<size_t, size_t>;

Result<size_t> PositionOf(const Scope& side, const sql::Identifier& name) {
  ARROW_ASSIGN_OR_RAISE(const ColumnMatch match,
                        Locate(FindInScope(side, {name.text}, false), name.span));
  if (match.column == nullptr) return Locate(UnknownColumn(side, {name.text}), name.span);
  return static_cast<size_t>(match.column - side.data());
}

Result<std::vector<SharedColumn>> FindSharedColumns(const sql::Join& join, const Scope& left,
                                                    const Scope& right) {
  std::vector<sql::Identifier> names = join.using_columns;
  for (const NamedColumn& column : left) {
    if (join.natural && !column.needs_table &&
        std::ranges::count(right, column.name, &NamedColumn::name) > 0) {
      names.push_back({column.name, join.right->span});
    }
  }
  std::vector<SharedColumn> shared;
  for (const sql::Identifier& name : names) {
    ARROW_ASSIGN_OR_RAISE(const size_t in_left, PositionOf(left, name));
    ARROW_ASSIGN_OR_RAISE(const size_t in_right, PositionOf(right, name));
    shared.emplace_back(in_left, left.size() + in_right);
  }
  return shared;
}

/// Puts one column for each pair first.
Status MergeSharedColumns(const Planning& planning, const std::vector<SharedColumn>& shared,
                          Scope& scope, PlanBuilder& plan) {
  Scope merged;
  for (const auto& [left, right] : shared) {
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value,
                          planning.Call("COALESCE", {scope[left].value, scope[right].value}));
    merged.push_back({.name = scope[left].name, .value = plan.Hold(value, scope[left].name)});
    scope[left].needs_table = scope[right].needs_table = true;
  }
  scope.insert(scope.begin(), merged.begin(), merged.end());
  return Status::OK();
}

/// An interval join or a window join waits for its matches, and so never takes a row back.
bool IsBoundInTime(const Columns& columns, const Expressions& conditions) {
  return std::ranges::any_of(conditions, [&](const ExpressionPtr& condition) {
    return std::ranges::any_of(condition->UsedColumns(),
                               [&](ColumnId id) { return columns.role(id) != Role::kPlain; });
  });
}

}  // namespace

Result<Relation> BindJoin(const Environment& environment, const sql::Join& join) {
  Planning& planning = environment.planning;
  ARROW_ASSIGN_OR_RAISE(const Relation left, BindFrom(environment, *join.left));
  if (std::holds_alternative<sql::Unnest>(join.right->node)) {
    return BindJoinedUnnest(environment, join, left);
  }
  const Span& span = join.right->span;
  PlanBuilder plan(planning.columns, left.node);
  Term time = BindAsOf(environment, join, left.columns);
  Environment of_right = environment;
  of_right.looks_up |= !time.ok() || IsProcessingTime(planning.columns, time);
  ARROW_ASSIGN_OR_RAISE(const JoinedQuery right, BindRight(of_right, join, left, plan));
  // Flink also takes a processing time of the right table.
  if (!time.ok()) {
    Term own = BindAsOf(environment, join, right.relation.columns);
    if (IsProcessingTime(planning.columns, own)) time = std::move(own);
  }
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr as_of, time);
  ARROW_ASSIGN_OR_RAISE(Scope scope, Concatenate(left.columns, right.relation.columns, span));
  ARROW_ASSIGN_OR_RAISE(const auto shared,
                        FindSharedColumns(join, left.columns, right.relation.columns));

  Join step{.kind = KindOf(join), .conditions = right.conditions};
  for (const auto& [one, other] : shared) {
    ARROW_ASSIGN_OR_RAISE(step.conditions.emplace_back(),
                          Locate(planning.Call("=", {scope[one].value, scope[other].value}), span));
  }
  const bool is_outer = step.kind != JoinKind::kInner;
  if (is_outer && join.condition) {
    ARROW_ASSIGN_OR_RAISE(
        step.conditions.emplace_back(),
        BindCondition({environment, "the ON of an outer join", &scope}, *join.condition));
  }
  Origin origin{
      "JOIN",
      span,
      is_outer && !IsBoundInTime(planning.columns, step.conditions),
      {FindTtlHint(environment.hints, *join.left), FindTtlHint(environment.hints, *join.right)}};
  if (as_of && of_right.looks_up) {
    ARROW_ASSIGN_OR_RAISE(step.timing,
                          TimeLookupJoin(environment, *join.right, *right.relation.node));
    origin = {.feature = "lookup JOIN", .span = span, .ttls = origin.ttls};
  } else if (as_of) {
    ARROW_ASSIGN_OR_RAISE(
        step.timing, TimeTemporalJoin(environment, *FindAsOf(join), as_of, right.relation.columns));
    origin = {"temporal JOIN", span};
  }
  plan.Add({.step = std::move(step), .inputs = {right.relation.node}, .origin = origin});
  if (!is_outer) ARROW_RETURN_NOT_OK(FilterJoined(environment, join, scope, plan));

  for (size_t index = 0; index < scope.size(); ++index) {
    const sql::Join::Kind padding =
        index < left.columns.size() ? sql::Join::Kind::kRight : sql::Join::Kind::kLeft;
    if (join.kind == padding || join.kind == sql::Join::Kind::kFull) {
      scope[index].value = AsNullable(scope[index].value);
    }
  }
  ARROW_RETURN_NOT_OK(Locate(MergeSharedColumns(planning, shared, scope, plan), span));
  return Relation{plan.top(), std::move(scope)};
}

}  // namespace inlet::planner
