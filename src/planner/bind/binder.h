// The binder turns syntax into the logical plan: it looks names up, and gives expressions types.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "planner/bind/scope.h"
#include "planner/planning.h"
#include "sql/query.h"

namespace inlet::planner {

struct Clause;
class Grouping;
class PatternScope;

/// A Correlation is what a subquery reads of the query around it: `proxies[i]` stands for
/// `values[i]`.
struct Correlation {
  const Clause* outer = nullptr;
  Expressions values;
  Expressions proxies;
};

/// CommonTables holds the tables of one WITH, and those further out.
struct CommonTables {
  std::map<std::string, Relation> tables;
  const CommonTables* outer = nullptr;
};

/// An Environment is the context in which a query is bound.
struct Environment {
  Planning& planning;
  const CommonTables* common_tables = nullptr;
  Correlation* correlation = nullptr;
  /// Inside a view, this is the view's name, whose catalog and database complete other names.
  const QualifiedName* view = nullptr;
  /// This adds up the heights of the enclosing views, to limit recursion.
  int view_depth = 0;
  /// These are the hints of the SELECT whose FROM is being bound.
  const sql::SelectHints* hints = nullptr;
  /// This says that the tables are the right side of a lookup join.
  bool looks_up = false;
};

/// A Clause is the context in which an expression is bound.
struct Clause {
  Environment environment;
  /// The name is for messages: `WHERE`.
  std::string_view name;
  const Scope* scope = nullptr;
  /// Subqueries and OVER add their nodes to this plan. It is null where they are not allowed.
  PlanBuilder* plan = nullptr;
  /// The grouping is set after GROUP BY, where aggregates are allowed and only keys may be named.
  Grouping* grouping = nullptr;
  /// The named windows are set where OVER is allowed.
  const std::vector<sql::NamedWindow>* windows = nullptr;
  /// In ORDER BY, this is the select list, whose names come first.
  const Scope* selected = nullptr;
  /// This is set in the MEASURES and DEFINE of a MATCH_RECOGNIZE.
  PatternScope* pattern = nullptr;

  Planning& planning() const { return environment.planning; }
};

Result<Relation> BindQuery(const Environment& environment, const sql::Query& query);
/// Binds a SELECT with the ORDER BY and LIMIT of `query`, whose body it is.
Result<Relation> BindSelect(const Environment& environment, const sql::Select& select,
                            const sql::Query& query);
Result<Relation> BindSetOperation(const Environment& environment,
                                  const sql::SetOperation& operation, const Span& span);
Result<Relation> BindFrom(const Environment& environment, const sql::TableRef& table);
Result<Relation> BindJoin(const Environment& environment, const sql::Join& join);
/// Adds the elements' columns to `plan`, whose columns `scope` names, and gives them.
Result<Scope> BindUnnest(const Environment& environment, const sql::TableRef& table,
                         const Scope& scope, bool outer, PlanBuilder& plan);
/// Binds the table of a temporal join, leaving its FOR SYSTEM_TIME AS OF to the caller.
Result<Relation> BindVersionedTable(const Environment& environment, const sql::TableRef& table);
Status ApplyAlias(const sql::TableRef& table, Scope& columns);

/// Returns one row without columns.
NodePtr SingleRow();
/// Returns the rows of all inputs, under new columns of their common types.
Result<Relation> UnionAll(Planning& planning, const std::vector<Relation>& inputs);
/// Adds the ORDER BY and LIMIT of `query` to the clause's plan. After a DISTINCT, the keys must be
/// among the selected columns.
Status BindOrder(const Clause& clause, const sql::Query& query, const Origin* distinct);

Term BindExpression(const Clause& clause, const sql::Expr& expr);
/// Binds a boolean of which only TRUE counts, as in WHERE.
Term BindCondition(const Clause& clause, const sql::Expr& expr);
/// Binds the expression and gives a column that holds it.
Term BindToColumn(const Clause& clause, const sql::Expr& expr);
Result<SortColumn> MakeSortColumn(const ExpressionPtr& column, const sql::SortKey& key);
/// Returns the expressions directly in this one, those of FILTER and OVER included.
std::vector<const sql::Expr*> Children(const sql::Expr& expr);
bool IsCallOf(const sql::Expr& expr, std::string_view name);

/// Returns whether it is a subquery, or an IN, EXISTS, SOME or ALL of one.
bool IsSubqueryUse(const sql::Expr& expr);
/// Binds an expression that IsSubqueryUse. With `null_is_false`, the result may be FALSE where it
/// would be NULL.
Term BindSubqueryUse(const Clause& clause, const sql::Expr& expr, bool null_is_false);

/// A JoinedQuery is a subquery as the right input of a join with the clause's plan.
struct JoinedQuery {
  Relation relation;
  /// These conditions tie its rows to those of the query around it.
  Expressions conditions;
};
Result<JoinedQuery> BindJoinedQuery(const Clause& clause, const sql::Query& query);

}  // namespace inlet::planner
