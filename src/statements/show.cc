// SHOW and DESCRIBE. The columns of each answer are Flink's.
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/secrets.h"
#include "base/text.h"
#include "functions/expression.h"
#include "statements/create_text.h"
#include "statements/describe_formatted.h"
#include "statements/handlers.h"
#include "statements/lookup.h"

namespace inlet::statements {
namespace {

using Names = std::vector<std::string>;
using Kind = sql::Show::Kind;

Result<Names> Filter(Names names, const std::optional<sql::Show::Filter>& filter,
                     sql::Dialect dialect) {
  if (!filter) return names;
  std::string pattern = RE2::QuoteMeta(filter->pattern);
  RE2::GlobalReplace(&pattern, R"(\\%)", ".*");
  std::ranges::replace(pattern, '_', '.');
  if (dialect == sql::Dialect::kHive) RE2::GlobalReplace(&pattern, R"(\\\|)", "|");
  const RE2 regex((filter->ignore_case ? "(?si)" : "(?s)") + pattern, RE2::Quiet);
  if (!regex.ok()) return Error("the pattern is too long");
  std::erase_if(names,
                [&](const auto& name) { return RE2::FullMatch(name, regex) == filter->negated; });
  return names;
}

Result<Names> ListDatabases(const sql::Name& name, const PlanContext& context) {
  const std::string& catalog_name =
      name.parts.empty() ? context.catalogs.current_catalog() : name.parts[0];
  ARROW_ASSIGN_OR_RAISE(const auto catalog, context.catalogs.GetCatalog(catalog_name));
  return catalog->ListDatabases();
}

Result<Names> ListTables(const sql::Name& name, bool only_views, const PlanContext& context) {
  const auto [catalog, database] = QualifyDatabase(name, context);
  ARROW_ASSIGN_OR_RAISE(Names tables, context.catalogs.ListTables(catalog, database.database));
  if (!only_views) return tables;
  Names views;
  for (const std::string& table : tables) {
    const auto found = context.catalogs.FindTable({catalog, {database.database, table}});
    // A table that cannot be decoded, such as one with a UNIONTYPE, must not hide the views.
    if (IsTransient(found.status())) return found.status();
    if (found.ok() && *found && (*found)->definition.view_query) views.push_back(table);
  }
  return views;
}

Names FunctionNames() {
  std::set<std::string> names;
  for (const FunctionInfo& function : ListFunctions()) {
    if (function.name[0] >= 'A' && function.name[0] <= 'Z') names.insert(function.name);
  }
  return {names.begin(), names.end()};
}

Result<Names> CreateText(const sql::Show& show, sql::Dialect dialect, PlanContext& context) {
  if (show.kind == Kind::kCreateCatalog) {
    const std::string& name = show.name.parts[0];
    ARROW_ASSIGN_OR_RAISE(const Properties options, context.catalogs.GetCatalogOptions(name));
    if (options.entries().empty()) return Error("no statement created catalog '{}'", name);
    return Names{CreateCatalogText(name, context.catalogs.catalog_comment(name), options)};
  }
  ARROW_ASSIGN_OR_RAISE(const ResolvedTable table, GetTable(show.name, context));
  if (show.kind == Kind::kCreateView) ARROW_RETURN_NOT_OK(CheckKind(table, /*is_view=*/true, {}));
  if (table.definition.view_query) return Names{CreateViewText(table)};
  ARROW_ASSIGN_OR_RAISE(std::string text, CreateTableText(table, dialect));
  return Names{std::move(text)};
}

Result<Names> PartitionNames(const sql::Show& show, const PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(const ResolvedTable table, GetTable(show.name, context));
  return ListPartitionNames(table, show.partition, context);
}

struct Listing {
  std::string heading;
  Result<Names> names;
};

// The answers that have one column.
Listing List(const sql::Show& show, sql::Dialect dialect, PlanContext& context) {
  const CatalogManager& catalogs = context.catalogs;
  switch (show.kind) {
    case Kind::kCatalogs:
      return {"catalog name", catalogs.ListCatalogs()};
    case Kind::kCurrentCatalog:
      return {"current catalog name", Names{catalogs.current_catalog()}};
    case Kind::kDatabases:
      return {"database name", ListDatabases(show.name, context)};
    case Kind::kCurrentDatabase:
      return {"current database name", Names{catalogs.current_database()}};
    case Kind::kTables:
      return {"table name", ListTables(show.name, /*only_views=*/false, context)};
    case Kind::kViews:
      return {"view name", ListTables(show.name, /*only_views=*/true, context)};
    case Kind::kPartitions:
      return {"partition name", PartitionNames(show, context)};
    case Kind::kFunctions:
      return {"function name", FunctionNames()};
    case Kind::kUserFunctions:
      return {"function name", Names()};
    case Kind::kModules:
      return {"module name", catalogs.used_modules()};
    case Kind::kJars:
      return {"jars", Names()};
    default:
      return {"result", CreateText(show, dialect, context)};
  }
}

Result<StatementResult> DescribeModules(const CatalogManager& catalogs) {
  std::vector<TextRow> rows;
  for (const std::string& name : catalogs.used_modules()) rows.push_back({name, "true"});
  for (const std::string& name : catalogs.loaded_modules()) {
    if (std::ranges::count(catalogs.used_modules(), name) == 0) rows.push_back({name, "false"});
  }
  return MakeResult({{"module name", Type::String()}, {"used", Type::Of(TypeId::kBoolean)}}, rows);
}

TextRow DescribeColumn(const TableDefinition& table, const Column& column) {
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  };
  const bool is_rowtime = table.watermark && table.watermark->column == column.name;
  const bool is_key = std::ranges::count(table.primary_key, column.name) > 0;
  std::string type = column.type.WithNullable(true).ToString();
  if (is_rowtime) type += " *ROWTIME*";
  if (column.expression == "PROCTIME()") type += " *PROCTIME*";
  return {column.name,
          type,
          column.type.nullable ? "true" : "false",
          unless_empty(is_key ? fmt::format("PRI({})", fmt::join(table.primary_key, ", ")) : ""),
          unless_empty(ColumnExtras(column)),
          unless_empty(is_rowtime ? table.watermark->expression : ""),
          unless_empty(column.comment)};
}

Result<StatementResult> DescribeColumns(const sql::Show& show, sql::Dialect dialect,
                                        const PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(const ResolvedTable resolved, GetTable(show.name, context));
  const TableDefinition& table = resolved.definition;
  Names names;
  for (const Column& column : table.columns) names.push_back(column.name);
  ARROW_ASSIGN_OR_RAISE(names, Filter(std::move(names), show.filter, dialect));
  const std::set<std::string> shown(names.begin(), names.end());
  std::vector<TextRow> rows;
  for (const Column& column : table.columns) {
    if (shown.contains(column.name)) rows.push_back(DescribeColumn(table, column));
  }
  const Type text = Type::String();
  Fields columns = {{"name", text}, {"type", text},   {"null", Type::Of(TypeId::kBoolean)},
                    {"key", text},  {"extras", text}, {"watermark", text}};
  if (!std::ranges::all_of(table.columns, &std::string::empty, &Column::comment)) {
    columns.push_back({"comment", text});
  }
  return MakeResult(std::move(columns), rows);
}

Result<std::vector<Names>> DescribeCatalog(const sql::Describe& describe, PlanContext& context) {
  const std::string& name = describe.name.parts[0];
  ARROW_ASSIGN_OR_RAISE(const Properties options, context.catalogs.GetCatalogOptions(name));
  std::vector<Names> rows = {
      {"name", name},
      {"type", options.GetText("type").value_or(name == kDefaultCatalog ? "embedded" : "")},
      {"comment", context.catalogs.catalog_comment(name)}};
  for (const auto& [key, entry] : options.entries()) {
    if (!describe.extended || key == "type") continue;
    rows.push_back({"option:" + key, MaskOptionValue(key, entry.value)});
  }
  return rows;
}

Result<std::vector<Names>> DescribeDatabase(const sql::Describe& describe, PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(const Database database, GetDatabase(describe.name, context));
  std::vector<Names> rows = {{"name", database.name},
                             {"comment", database.comment},
                             {"location", MaskUrlPasswords(database.location)}};
  for (const auto& [key, value] : database.properties) {
    if (describe.extended) rows.push_back({"option:" + key, MaskOptionValue(key, value)});
  }
  return rows;
}

}  // namespace

Result<StatementResult> Answer(const sql::Show& show, sql::Dialect dialect, PlanContext& context) {
  if (show.kind == Kind::kColumns) return DescribeColumns(show, dialect, context);
  if (show.kind == Kind::kFullModules) return DescribeModules(context.catalogs);
  const Listing listing = List(show, dialect, context);
  ARROW_ASSIGN_OR_RAISE(Names names, Locate(listing.names, show.name.span));
  std::optional<sql::Show::Filter> filter = show.filter;
  if (filter && show.kind == Kind::kFunctions) filter->ignore_case = true;
  ARROW_ASSIGN_OR_RAISE(names, Filter(std::move(names), filter, dialect));
  std::vector<Names> rows;
  for (std::string& name : names) rows.push_back({std::move(name)});
  return TextResult({listing.heading}, rows);
}

Result<StatementResult> Answer(const sql::Describe& describe, PlanContext& context) {
  if (describe.kind == sql::ObjectKind::kTable) {
    if (!describe.extended)
      return DescribeColumns({.name = describe.name}, sql::Dialect::kDefault, context);
    ARROW_ASSIGN_OR_RAISE(const ResolvedTable table, GetTable(describe.name, context));
    return DescribeFormatted(table);
  }
  const auto rows = describe.kind == sql::ObjectKind::kCatalog
                        ? DescribeCatalog(describe, context)
                        : DescribeDatabase(describe, context);
  ARROW_RETURN_NOT_OK(Locate(rows.status(), describe.name.span));
  return TextResult({"info name", "info value"}, *rows);
}

}  // namespace inlet::statements
