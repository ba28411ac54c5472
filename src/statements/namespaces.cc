// Catalogs, databases and modules: what names are looked up in.
#include "base/log.h"
#include "statements/handlers.h"
#include "statements/lookup.h"

namespace inlet::statements {
namespace {

constexpr std::string_view kLocationKey = "hive.database.location-uri";

const Option<std::string> kHiveVersion(
    {.name = "hive-version", .help = "Has no effect: the module's functions are built in."});

void ApplyOptions(const Properties& options, Database& database) {
  for (const auto& [key, entry] : options.entries()) {
    (key == kLocationKey ? database.location : database.properties[key]) = entry.value;
  }
}

// Properties that the statement lacks stay, since other engines keep their own there.
Status CreateAgain(const sql::CreateDatabase& create, const Database& old, Catalog& catalog) {
  Database changed = old;
  if (!create.comment.empty()) changed.comment = create.comment;
  if (!create.location.empty()) changed.location = create.location;
  ApplyOptions(create.options, changed);
  if (changed.location != old.location) {
    ARROW_ASSIGN_OR_RAISE(const std::string location, catalog.ResolveLocation(changed.location));
    if (location != catalog.ResolveLocation(old.location).ValueOr("")) {
      return ErrorAt(create.name.span,
                     "database '{}' already exists at {}, not at {}; use ALTER DATABASE to change "
                     "where its new tables go",
                     old.name, old.location, location);
    }
  }
  const bool same = changed.comment == old.comment && changed.properties == old.properties;
  if (!same) ARROW_RETURN_NOT_OK(catalog.AlterDatabase(changed));
  LogNotice("{}: database {} exists from an earlier run, {}", create.name.span.ToString(), old.name,
            same ? "unchanged" : "and now has this comment and these properties");
  return Status::OK();
}

}  // namespace

Status Run(const sql::CreateCatalog& create, PlanContext& context) {
  const std::string& name = create.name.text;
  if (create.if_not_exists && context.catalogs.HasCatalog(name)) return Status::OK();
  ARROW_RETURN_NOT_OK(Locate(context.catalogs.OpenCatalog(name, create.options), create.name.span));
  context.catalogs.catalog_comment(name) = create.comment;
  return Status::OK();
}

Status Run(const sql::CreateDatabase& create, PlanContext& context) {
  const Span& span = create.name.span;
  const QualifiedName name = QualifyDatabase(create.name, context);
  ARROW_ASSIGN_OR_RAISE(const auto catalog,
                        Locate(context.catalogs.GetCatalog(name.catalog), span));
  ARROW_ASSIGN_OR_RAISE(const auto old, catalog->FindDatabase(name.name.database));
  if (!old) {
    Database database{
        .name = name.name.database, .comment = create.comment, .location = create.location};
    ApplyOptions(create.options, database);
    const Status created = catalog->CreateDatabase(database);
    // Scripts that start together often create the same database.
    const bool lost_race = !created.ok() && create.if_not_exists &&
                           catalog->FindDatabase(database.name).ValueOr(std::nullopt);
    if (!lost_race) ARROW_RETURN_NOT_OK(Locate(created, span));
  } else if (!create.if_not_exists) {
    if (context.catalogs.WasCreatedInThisRun(name)) {
      return ErrorAt(span, "database '{}' already exists: an earlier statement creates it",
                     old->name);
    }
    ARROW_RETURN_NOT_OK(CreateAgain(create, *old, *catalog));
  }
  context.catalogs.MarkCreated(name);
  return Status::OK();
}

Status Run(const sql::AlterDatabase& alter, PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(Database database, GetDatabase(alter.name, context));
  if (alter.location) database.location = *alter.location;
  ApplyOptions(alter.options, database);
  ARROW_ASSIGN_OR_RAISE(const auto catalog,
                        context.catalogs.GetCatalog(QualifyDatabase(alter.name, context).catalog));
  return catalog->AlterDatabase(database);
}

Status Run(const sql::Use& use, PlanContext& context) {
  CatalogManager& catalogs = context.catalogs;
  if (use.kind == sql::ObjectKind::kCatalog) {
    return Locate(catalogs.UseCatalog(use.name.parts[0]), use.name.span);
  }
  const auto [catalog, name] = QualifyDatabase(use.name, context);
  Status used = catalogs.UseDatabase(catalog, name.database);
  if (!used.ok() && use.name.parts.size() == 1 && catalogs.HasCatalog(name.database)) {
    used = used.WithMessage(used.message(), "; for the catalog, write USE CATALOG ", name.database);
  }
  return Locate(used, use.name.span);
}

Status Run(const sql::ModuleStatement& statement, PlanContext& context) {
  using enum sql::ModuleStatement::Kind;
  const auto& [name, span] = statement.names[0];
  if (statement.kind == kLoad) {
    ARROW_RETURN_NOT_OK(statement.options.CheckKeys({&kHiveVersion}, "a module"));
    return Locate(context.catalogs.LoadModule(name), span);
  }
  if (statement.kind == kUnload) return Locate(context.catalogs.UnloadModule(name), span);
  std::vector<std::string> names;
  for (const sql::Identifier& module : statement.names) names.push_back(module.text);
  return context.catalogs.UseModules(names);
}

}  // namespace inlet::statements
