#include <algorithm>

#include "base/text.h"
#include "planner/bind/binder.h"
#include "planner/bind/match_recognize.h"
#include "planner/bind/table_expressions.h"
#include "planner/bind/time_windows.h"
#include "planner/scanned_table.h"
#include "sql/parser.h"

namespace inlet::planner {
namespace {

constexpr int kMaxViewDepth = 512;

const Relation* FindCommonTable(const Environment& environment, const sql::Name& name) {
  if (name.parts.size() != 1) return nullptr;
  for (const CommonTables* with = environment.common_tables; with != nullptr; with = with->outer) {
    const auto found = with->tables.find(name.parts[0]);
    if (found != with->tables.end()) return &found->second;
  }
  return nullptr;
}

Result<ResolvedTable> LookUp(const Environment& environment, std::vector<std::string> parts) {
  if (const QualifiedName* view = environment.view) {
    if (parts.size() == 1) parts.insert(parts.begin(), view->name.database);
    if (parts.size() == 2) parts.insert(parts.begin(), view->catalog);
  }
  const CatalogManager& catalogs = environment.planning.context.catalogs;
  ARROW_ASSIGN_OR_RAISE(const QualifiedName name, catalogs.Qualify(parts));
  return catalogs.GetTable(name);
}

/// The columns that the view was created with. A `*` in its query may have come to mean more.
Result<Scope> MatchViewColumns(const ResolvedTable& view, Scope given) {
  const std::vector<Column>& declared = view.definition.columns;
  Scope columns;
  for (size_t index = 0; index < declared.size(); ++index) {
    const std::string& name = declared[index].name;
    const auto found = given.size() == declared.size()
                           ? given.begin() + static_cast<ptrdiff_t>(index)
                           : std::ranges::find(given, name, &NamedColumn::name);
    if (found == given.end()) {
      return Error("the query of view {} no longer gives column '{}'; create the view again",
                   view.name.name.ToString(), name);
    }
    columns.push_back({.name = name, .value = found->value});
  }
  return columns;
}

Result<Relation> BindView(const Environment& environment, const ResolvedTable& view) {
  const std::string origin = "view " + view.name.name.ToString();
  ARROW_ASSIGN_OR_RAISE(const sql::QueryPtr query,
                        sql::ParseQuery(*view.definition.view_query, origin));
  const Environment inner{.planning = environment.planning,
                          .view = &view.name,
                          .view_depth = environment.view_depth + query->height,
                          .looks_up = environment.looks_up};
  if (inner.view_depth > kMaxViewDepth) {
    return Error("{} reads itself, or views are nested more than {} levels of syntax deep", origin,
                 kMaxViewDepth);
  }
  ARROW_ASSIGN_OR_RAISE(Relation relation, BindQuery(inner, *query));
  ARROW_ASSIGN_OR_RAISE(relation.columns, MatchViewColumns(view, std::move(relation.columns)));
  return relation;
}

Result<std::shared_ptr<const ScannedTable>> ShareTable(Planning& planning, ResolvedTable table,
                                                       const Properties& hints, bool looks_up) {
  std::string key = table.name.ToString() + (looks_up ? " looked up" : "");
  for (const auto& [name, entry] : hints.entries()) {
    key += sql::QuoteString(name) + "=" + sql::QuoteString(entry.value);
  }
  std::shared_ptr<ScannedTable>& shared = planning.tables[key];
  if (shared) return shared;
  ARROW_ASSIGN_OR_RAISE(TableContext context, MakeTableContext(planning, std::move(table), hints));
  ScannedTable scanned{.context = std::move(context), .is_looked_up = looks_up};
  for (const Field& field : planning.context.added_columns[scanned.context.table.name.ToString()]) {
    scanned.context.table.definition.columns.push_back({.name = field.name, .type = field.type});
    ++scanned.added_columns;
  }
  ARROW_ASSIGN_OR_RAISE(scanned.expressions,
                        BindTableExpressions(planning, scanned.context.table.definition,
                                             FindDeclaredSyntax(planning, scanned.context.table)));
  if (planning.opens_tables) ARROW_RETURN_NOT_OK(ConnectTable(planning, scanned));
  return shared = std::make_shared<ScannedTable>(std::move(scanned));
}

/// Of the computed columns only the event time belongs to the scan, so that a filter can come
/// before the others.
Result<Relation> BindScan(Planning& planning, const std::shared_ptr<const ScannedTable>& table,
                          const Span& span) {
  const TableDefinition& definition = table->context.table.definition;
  const Expressions& values = table->expressions.columns;
  Scan scan{.table = table};
  ColumnIds defines;
  Scope columns;
  for (int position = 0; position < std::ssize(values); ++position) {
    const Column& column = definition.columns[position];
    columns.push_back({.name = column.name});
    const bool is_event_time = definition.watermark && definition.watermark->column == column.name;
    if (column.kind == Column::Kind::kComputed && !is_event_time) continue;
    columns.back().value = planning.columns.Add(values[position]->type(), column.name,
                                                is_event_time ? Role::kEventTime : Role::kPlain);
    scan.positions.push_back(position);
    defines.push_back(columns.back().value->column());
  }
  PlanBuilder plan(
      planning.columns,
      MakeNode({.step = std::move(scan), .defines = defines, .origin = {.span = span}}));
  for (size_t position = 0; position < values.size(); ++position) {
    if (columns[position].value) continue;
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value,
                          ReplaceColumns(values[position], [&](const Expression& stored) {
                            return columns[stored.column()].value;
                          }));
    columns[position].value = plan.Hold(value, columns[position].name);
  }
  columns.resize(columns.size() - table->added_columns);
  return Relation{plan.top(), std::move(columns)};
}

Result<Relation> Qualified(Result<Relation> relation, const std::vector<std::string>& table) {
  ARROW_RETURN_NOT_OK(relation);
  for (NamedColumn& column : relation->columns) column.table = table;
  return relation;
}

Result<Relation> BindNamedTable(const Environment& environment, const sql::NamedTable& syntax) {
  const Status no_hints = syntax.options.entries().empty()
                              ? Status::OK()
                              : Error("an OPTIONS hint applies to a table, not to a view");
  if (const Relation* common = FindCommonTable(environment, syntax.name)) {
    ARROW_RETURN_NOT_OK(no_hints);
    // Each use needs columns of its own, which a union of one input gives.
    return Qualified(UnionAll(environment.planning, {*common}), syntax.name.parts);
  }
  ARROW_ASSIGN_OR_RAISE(ResolvedTable table, LookUp(environment, syntax.name.parts));
  const std::vector<std::string> path = {table.name.catalog, table.name.name.database,
                                         syntax.name.parts.back()};
  std::string& definitions = environment.planning.definitions;
  definitions += table.definition.view_query.value_or("");
  for (const Column& column : table.definition.columns) definitions += column.expression;
  if (table.definition.view_query) {
    ARROW_RETURN_NOT_OK(no_hints);
    return Qualified(BindView(environment, table), path);
  }
  ARROW_ASSIGN_OR_RAISE(const auto behind,
                        environment.planning.context.catalogs.UnderlyingTable(table));
  if (behind) table.definition = *behind;
  ARROW_ASSIGN_OR_RAISE(const auto scanned, ShareTable(environment.planning, std::move(table),
                                                       syntax.options, environment.looks_up));
  ARROW_ASSIGN_OR_RAISE(Relation relation,
                        BindScan(environment.planning, scanned, syntax.name.span));
  if (behind) {
    // The query knows the columns by Hive's names.
    for (NamedColumn& column : relation.columns) column.name = ToLower(column.name);
  }
  return Qualified(std::move(relation), path);
}

Result<Relation> BindUnaliased(const Environment& environment, const sql::TableRef& table) {
  if (const auto* named = std::get_if<sql::NamedTable>(&table.node)) {
    if (named->as_of) {
      return ErrorAt(
          named->as_of->span,
          "FOR SYSTEM_TIME AS OF is supported only on the right of a JOIN or a LEFT JOIN");
    }
    return Locate(BindNamedTable(environment, *named), named->name.span);
  }
  if (const auto* match = std::get_if<sql::MatchRecognize>(&table.node)) {
    return BindMatchRecognize(environment, *match, table.span);
  }
  if (const auto* derived = std::get_if<sql::DerivedTable>(&table.node)) {
    return BindQuery(environment, *derived->query);
  }
  if (const auto* function = std::get_if<sql::TableFunction>(&table.node)) {
    return BindWindowTable(environment, *function);
  }
  if (const auto* join = std::get_if<sql::Join>(&table.node)) {
    return BindJoin(environment, *join);
  }
  PlanBuilder plan(environment.planning.columns, SingleRow());
  ARROW_ASSIGN_OR_RAISE(Scope columns, BindUnnest(environment, table, {}, false, plan));
  return Relation{plan.top(), std::move(columns)};
}

}  // namespace

Status ApplyAlias(const sql::TableRef& table, Scope& columns) {
  if (table.alias.empty()) return Status::OK();
  std::erase_if(columns, [](const NamedColumn& column) { return column.needs_table; });
  for (NamedColumn& column : columns) column.table = {table.alias};
  return RenameColumns(columns, table.column_aliases);
}

Result<Relation> BindFrom(const Environment& environment, const sql::TableRef& table) {
  ARROW_ASSIGN_OR_RAISE(Relation relation, BindUnaliased(environment, table));
  ARROW_RETURN_NOT_OK(ApplyAlias(table, relation.columns));
  ARROW_RETURN_NOT_OK(CheckSize(*relation.node, table.span));
  return relation;
}

Result<Relation> BindVersionedTable(const Environment& environment, const sql::TableRef& table) {
  sql::TableRef plain = table;
  std::get<sql::NamedTable>(plain.node).as_of = nullptr;
  return BindFrom(environment, plain);
}

}  // namespace inlet::planner
