// DROP, and which files a statement would take away.
#include <fmt/ranges.h>

#include "base/text.h"
#include "statements/handlers.h"
#include "statements/lookup.h"
#include "statements/statements.h"

namespace inlet {
namespace statements {
namespace {

Status DropTable(const sql::Drop& drop, PlanContext& context) {
  const bool is_view = drop.kind == sql::ObjectKind::kView;
  ARROW_ASSIGN_OR_RAISE(const auto found, FindTable(drop.name, context));
  if (!found) return drop.if_exists ? Status::OK() : GetTable(drop.name, context).status();
  const Status kind = CheckKind(*found, is_view, drop.name.span);
  if (!kind.ok()) return drop.if_exists ? Status::OK() : kind;
  if (found->is_temporary != drop.temporary) {
    if (drop.temporary && drop.if_exists) return Status::OK();
    return ErrorAt(drop.name.span, "'{}' is {}temporary; use DROP {}{}",
                   found->name.name.ToString(), drop.temporary ? "not " : "",
                   drop.temporary ? "" : "TEMPORARY ", is_view ? "VIEW" : "TABLE");
  }
  if (drop.temporary) {
    context.catalogs.DropTemporaryTable(found->name);
    return Status::OK();
  }
  // While the table is there, the catalog can still tell whether its name ignores case.
  context.catalogs.ForgetCreated(found->name);
  return found->catalog->DropTable(found->name.name);
}

Status DropDatabase(const sql::Drop& drop, PlanContext& context) {
  CatalogManager& catalogs = context.catalogs;
  const QualifiedName name = QualifyDatabase(drop.name, context);
  ARROW_ASSIGN_OR_RAISE(const auto catalog, catalogs.GetCatalog(name.catalog));
  ARROW_ASSIGN_OR_RAISE(const auto found, catalog->FindDatabase(name.name.database));
  if (!found) return drop.if_exists ? Status::OK() : GetDatabase(drop.name, context).status();
  if (name.catalog == catalogs.current_catalog() && found->name == catalogs.current_database()) {
    return Error("database '{}' is in use; USE another first", found->name);
  }
  ARROW_ASSIGN_OR_RAISE(const auto tables, catalog->ListTables(found->name));
  if (!tables.empty() && !drop.cascade) {
    return Error("database '{}' is not empty ({}); CASCADE drops its tables too, with their rows",
                 found->name, Excerpt(fmt::to_string(fmt::join(tables, ", "))));
  }
  ARROW_RETURN_NOT_OK(catalog->DropDatabase(found->name));
  catalogs.ForgetCreated(name);
  return Status::OK();
}

// The table that the statement takes away as a whole, or null.
const sql::Name* AffectedTable(const sql::Statement& statement) {
  if (const auto* drop = statement.As<sql::Drop>()) {
    return drop->kind == sql::ObjectKind::kTable ? &drop->name : nullptr;
  }
  if (const auto* create = statement.As<sql::CreateTable>()) {
    return create->replace ? &create->name : nullptr;
  }
  if (const auto* truncate = statement.As<sql::Truncate>()) {
    return truncate->partition.empty() ? &truncate->table : nullptr;
  }
  const auto* alter = statement.As<sql::AlterTable>();
  const bool renames = alter && std::holds_alternative<sql::AlterTable::Rename>(alter->change);
  return renames ? &alter->name : nullptr;
}

Result<std::vector<TableDefinition>> AffectedTables(const sql::Statement& statement,
                                                    const PlanContext& context) {
  std::vector<TableDefinition> tables;
  const auto* drop = statement.As<sql::Drop>();
  if (const sql::Name* name = AffectedTable(statement)) {
    ARROW_ASSIGN_OR_RAISE(auto table, FindTable(*name, context));
    if (table && (drop == nullptr || drop->temporary == table->is_temporary)) {
      tables.push_back(std::move(table->definition));
    }
  }
  if (drop == nullptr || !drop->cascade || !GetDatabase(drop->name, context).ok()) return tables;
  const auto [catalog_name, name] = QualifyDatabase(drop->name, context);
  ARROW_ASSIGN_OR_RAISE(const auto catalog, context.catalogs.GetCatalog(catalog_name));
  ARROW_ASSIGN_OR_RAISE(const auto names, catalog->ListTables(name.database));
  for (const std::string& table_name : names) {
    ARROW_ASSIGN_OR_RAISE(auto table, catalog->FindTable({name.database, table_name}));
    if (table) tables.push_back(*std::move(table));
  }
  return tables;
}

}  // namespace

Status Run(const sql::Drop& drop, PlanContext& context) {
  if (drop.kind == sql::ObjectKind::kCatalog) {
    const std::string& name = drop.name.parts[0];
    if (drop.if_exists && !context.catalogs.HasCatalog(name)) return Status::OK();
    return Locate(context.catalogs.UnregisterCatalog(name), drop.name.span);
  }
  const bool is_database = drop.kind == sql::ObjectKind::kDatabase;
  return Locate(is_database ? DropDatabase(drop, context) : DropTable(drop, context),
                drop.name.span);
}

Status CheckReplaceable(const sql::Drop& drop, const sql::Query& query,
                        const PlanContext& context) {
  CatalogManager scratch = context.catalogs.MakeScratch();
  PlanContext trial{scratch, context.connectors, context.settings, context.storage,
                    /*dry_run=*/true};
  ARROW_RETURN_NOT_OK(Run(drop, trial));
  if (QueryColumns(query, trial).ok()) return Status::OK();
  return ErrorAt(drop.name.span, "the query reads '{}', so it cannot replace it; use a new name",
                 drop.name.parts.back());
}

}  // namespace statements

Result<std::vector<std::string>> AffectedLocations(const sql::Statement& statement,
                                                   PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(const auto tables, statements::AffectedTables(statement, context));
  std::vector<std::string> locations;
  for (const TableDefinition& table : tables) {
    if (auto location = statements::LocationOf(table, context)) locations.push_back(*location);
  }
  return locations;
}

}  // namespace inlet
