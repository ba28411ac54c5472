// CREATE, ALTER, DROP, USE, SHOW and DESCRIBE, and modules.
#include <algorithm>

#include "sql/grammar.h"

namespace inlet::sql {
namespace {

using Node = decltype(Statement::node);

constexpr std::string_view kOnlyBuiltIns = "only built-in functions run here (SHOW FUNCTIONS)";

Name ParseDatabaseName(TokenStream& in) { return ParseName(in, "a database's name", 2); }
Name ParseCatalogName(TokenStream& in) { return ParseName(in, "a catalog's name", 1); }
Identifier ParseModuleName(TokenStream& in) { return in.ExpectIdentifier("a module's name"); }

bool AcceptDatabase(TokenStream& in) { return !in.AcceptAny({"DATABASE", "SCHEMA"}).empty(); }

// Refuses the statement if its object is of a kind that Flink has and we do not.
void RefuseOtherObjects(TokenStream& in, std::string_view verb) {
  if (!in.AcceptAny({"FUNCTION", "SYSTEM FUNCTION", "MACRO"}).empty()) {
    FailAt(in.SpanFrom(0), "{} FUNCTION is not supported; {}", verb, kOnlyBuiltIns);
  }
  if (const auto kind = in.AcceptAny({"MATERIALIZED TABLE", "MODEL"}); !kind.empty()) {
    FailAt(in.SpanFrom(0), "{} {} is not supported", verb, kind);
  }
}

CreateCatalog ParseCreateCatalog(TokenStream& in) {
  CreateCatalog create;
  create.if_not_exists = in.Accept("IF NOT EXISTS");
  create.name = in.ExpectIdentifier("a catalog's name");
  create.comment = ParseComment(in);
  if (in.Accept("WITH")) create.options = ParseProperties(in);
  return create;
}

CreateDatabase ParseCreateDatabase(TokenStream& in) {
  CreateDatabase create;
  create.if_not_exists = in.Accept("IF NOT EXISTS");
  create.name = ParseDatabaseName(in);
  create.comment = ParseComment(in);
  if (in.Accept("LOCATION")) create.location = in.ExpectString("the location");
  if (!in.AcceptAny({"WITH DBPROPERTIES", "WITH"}).empty()) create.options = ParseProperties(in);
  return create;
}

CreateView ParseCreateView(TokenStream& in, bool temporary, bool or_replace) {
  CreateView view{.temporary = temporary, .or_replace = or_replace};
  view.if_not_exists = in.Accept("IF NOT EXISTS");
  view.name = ParseName(in, "a view's name", 3);
  if (in.At("(")) view.columns = ParseColumnNames(in);
  view.comment = ParseComment(in);
  in.Expect("AS");
  view.query = ParseStoredQuery(in);
  return view;
}

Node ParseCreate(TokenStream& in) {
  if (in.Accept("CATALOG")) return ParseCreateCatalog(in);
  if (AcceptDatabase(in)) return ParseCreateDatabase(in);
  const bool or_replace = in.Accept("OR REPLACE");
  const bool temporary = in.Accept("TEMPORARY");
  if (in.Accept("VIEW")) return ParseCreateView(in, temporary, or_replace);
  RefuseOtherObjects(in, "CREATE");
  CreateTable table{.temporary = temporary, .replace = or_replace, .or_create = or_replace};
  table.external = in.Accept("EXTERNAL");
  if (!in.Accept("TABLE")) in.Fail("TABLE, VIEW, DATABASE or CATALOG");
  ParseCreateTable(in, table);
  return table;
}

AlterDatabase ParseAlterDatabase(TokenStream& in) {
  AlterDatabase alter{.name = ParseDatabaseName(in)};
  in.RefuseAny({"SET OWNER"});
  in.Expect("SET");
  if (in.Accept("LOCATION")) {
    alter.location = in.ExpectString("the location");
  } else {
    in.Accept("DBPROPERTIES");
    alter.options = ParseProperties(in);
  }
  return alter;
}

Node ParseAlter(TokenStream& in) {
  if (AcceptDatabase(in)) return ParseAlterDatabase(in);
  in.Accept("TEMPORARY");
  RefuseOtherObjects(in, "ALTER");
  AlterTable alter{.is_view = in.ExpectAny({"TABLE", "VIEW", "DATABASE"}) == "VIEW"};
  ParseAlterTable(in, alter);
  return alter;
}

Drop ParseDrop(TokenStream& in) {
  Drop drop{.temporary = in.Accept("TEMPORARY")};
  RefuseOtherObjects(in, "DROP");
  const std::string_view kind =
      drop.temporary ? in.ExpectAny({"TABLE", "VIEW"})
                     : in.ExpectAny({"TABLE", "VIEW", "DATABASE", "SCHEMA", "CATALOG"});
  drop.if_exists = in.Accept("IF EXISTS");
  if (kind == "CATALOG") {
    drop.kind = ObjectKind::kCatalog;
    drop.name = ParseCatalogName(in);
  } else if (kind == "TABLE" || kind == "VIEW") {
    drop.kind = kind == "VIEW" ? ObjectKind::kView : ObjectKind::kTable;
    drop.name = ParseTableName(in);
    in.Accept("PURGE");
  } else {
    drop.kind = ObjectKind::kDatabase;
    drop.name = ParseDatabaseName(in);
    drop.cascade = in.AcceptAny({"CASCADE", "RESTRICT"}) == "CASCADE";
  }
  return drop;
}

Node ParseUse(TokenStream& in) {
  if (in.Accept("MODULES")) {
    return ModuleStatement{.kind = ModuleStatement::Kind::kUse,
                           .names = ParseList(in, ParseModuleName)};
  }
  if (in.Peek(1).kind != Token::Kind::kEnd && in.Accept("CATALOG")) {
    return Use{ObjectKind::kCatalog, ParseCatalogName(in)};
  }
  Use use{ObjectKind::kDatabase, ParseDatabaseName(in)};
  in.MarkSuspect({"CATALOG", "MODULES"});
  return use;
}

std::optional<Show::Filter> ParseShowFilter(TokenStream& in) {
  const std::string_view phrase = in.AcceptAny({"LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE"});
  if (phrase.empty() && !(in.is_hive() && in.Peek().kind == Token::Kind::kString)) {
    return std::nullopt;
  }
  Show::Filter filter{in.ExpectString("a pattern"), phrase.starts_with("NOT"),
                      phrase.ends_with("ILIKE") || in.is_hive()};
  if (in.is_hive()) std::ranges::replace(filter.pattern, '*', '%');
  return filter;
}

Show ParseShow(TokenStream& in) {
  using enum Show::Kind;
  struct Form {
    std::string_view phrase;
    Show::Kind kind;
    Name (*parse_object)(TokenStream&) = nullptr;
    Name (*parse_parent)(TokenStream&) = nullptr;
  };
  constexpr Form kForms[] = {
      {"CATALOGS", kCatalogs},
      {"CURRENT CATALOG", kCurrentCatalog},
      {"CURRENT DATABASE", kCurrentDatabase},
      {"DATABASES", kDatabases, nullptr, ParseCatalogName},
      {"SCHEMAS", kDatabases, nullptr, ParseCatalogName},
      {"TABLES", kTables, nullptr, ParseDatabaseName},
      {"VIEWS", kViews, nullptr, ParseDatabaseName},
      {"COLUMNS FROM", kColumns, ParseTableName},
      {"COLUMNS IN", kColumns, ParseTableName},
      {"PARTITIONS", kPartitions, ParseTableName},
      {"FUNCTIONS", kFunctions, nullptr, ParseDatabaseName},
      {"USER FUNCTIONS", kUserFunctions, nullptr, ParseDatabaseName},
      {"MODULES", kModules},
      {"FULL MODULES", kFullModules},
      {"JARS", kJars},
      {"CREATE CATALOG", kCreateCatalog, ParseCatalogName},
      {"CREATE TABLE", kCreateTable, ParseTableName},
      {"CREATE VIEW", kCreateView, ParseTableName},
  };
  for (const Form& form : kForms) {
    if (!in.Accept(form.phrase)) continue;
    Show show{.kind = form.kind};
    if (form.parse_object != nullptr) show.name = form.parse_object(in);
    if (form.parse_parent != nullptr && !in.AcceptAny({"FROM", "IN"}).empty()) {
      show.name = form.parse_parent(in);
    }
    if (form.kind == kPartitions) show.partition = ParsePartitionSpec(in);
    if (form.parse_object == nullptr || form.kind == kColumns) show.filter = ParseShowFilter(in);
    return show;
  }
  in.Fail("what to show, such as TABLES, DATABASES or CREATE TABLE");
}

Describe ParseDescribe(TokenStream& in) {
  const auto accept_kind = [&](std::string_view word) {
    return in.Peek(1).kind != Token::Kind::kEnd && in.Accept(word);
  };
  if (in.Peek(1).kind == Token::Kind::kString && in.Accept("JOB")) {
    FailAt(in.SpanFrom(0), "DESCRIBE JOB is not supported; use SHOW JOBS");
  }
  Describe describe;
  if (accept_kind("CATALOG")) describe.kind = ObjectKind::kCatalog;
  if (accept_kind("DATABASE")) describe.kind = ObjectKind::kDatabase;
  // In the default dialect, Flink's EXTENDED adds nothing for a table.
  describe.extended = accept_kind("EXTENDED") ? describe.kind != ObjectKind::kTable || in.is_hive()
                                              : accept_kind("FORMATTED");
  describe.name = describe.kind == ObjectKind::kCatalog    ? ParseCatalogName(in)
                  : describe.kind == ObjectKind::kDatabase ? ParseDatabaseName(in)
                                                           : ParseTableName(in);
  if (in.At("PARTITION")) {
    FailAt(in.NextSpan(), "DESCRIBE of one partition is not supported; use SHOW PARTITIONS");
  }
  return describe;
}

AlterTable ParseRepair(TokenStream& in) {
  in.Expect("REPAIR TABLE");
  AlterTable alter{.name = ParseTableName(in)};
  const std::string_view mode = in.AcceptAny({"ADD", "DROP", "SYNC"});
  if (!mode.empty()) in.Expect("PARTITIONS");
  alter.change =
      AlterTable::RepairPartitions{.add = mode != "DROP", .drop = mode == "DROP" || mode == "SYNC"};
  return alter;
}

std::optional<Node> ParseNode(TokenStream& in) {
  in.RefuseAny({"ALTER CATALOG"}, "drop the catalog and create it again");
  in.RefuseAny({"SHOW PROCEDURES", "SHOW MODELS", "LOAD DATA"});
  if (in.Accept("CREATE")) return ParseCreate(in);
  if (in.Accept("ALTER")) return ParseAlter(in);
  if (in.Accept("DROP")) return ParseDrop(in);
  if (in.Accept("USE")) return ParseUse(in);
  if (in.Accept("SHOW")) return ParseShow(in);
  if (!in.AcceptAny({"DESCRIBE", "DESC"}).empty()) return ParseDescribe(in);
  if (in.Accept("MSCK")) return ParseRepair(in);
  if (in.Accept("REPLACE TABLE")) {
    CreateTable table{.replace = true};
    ParseCreateTable(in, table);
    return table;
  }
  if (in.Accept("TRUNCATE")) {
    in.Expect("TABLE");
    return Truncate{ParseTableName(in), ParsePartitionSpec(in)};
  }
  if (in.Accept("LOAD MODULE")) {
    ModuleStatement load{.kind = ModuleStatement::Kind::kLoad, .names = {ParseModuleName(in)}};
    if (in.Accept("WITH")) load.options = ParseProperties(in);
    return load;
  }
  if (in.Accept("UNLOAD MODULE")) {
    return ModuleStatement{.kind = ModuleStatement::Kind::kUnload, .names = {ParseModuleName(in)}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Statement> ParseCatalogStatement(TokenStream& in) {
  std::optional<Node> node = ParseNode(in);
  if (!node) return std::nullopt;
  return Statement{*std::move(node), in.SpanFrom(0), in.dialect()};
}

}  // namespace inlet::sql
