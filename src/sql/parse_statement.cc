// Queries, INSERT, settings and jobs as statements.
#include "sql/grammar.h"

namespace inlet::sql {
namespace {

using Node = decltype(Statement::node);

Insert ParseInsert(TokenStream& in) {
  const size_t start = in.position();
  in.Expect("INSERT");
  Insert insert{.overwrite = in.ExpectAny({"INTO", "OVERWRITE"}) == "OVERWRITE"};
  if (in.At("LOCAL DIRECTORY") || (in.At("DIRECTORY") && in.Peek(1).kind == Token::Kind::kString)) {
    FailAt(in.SpanFrom(start),
           "INSERT OVERWRITE DIRECTORY is not supported; insert into a filesystem table");
  }
  in.Accept("TABLE");
  insert.table = ParseTableName(in);
  insert.options = ParseOptionsHint(in);
  insert.partition = ParsePartitionSpec(in);
  in.RefuseAny({"IF NOT EXISTS"});
  const size_t columns = in.position();
  if (in.At("(") && !AtQuery(in, 1) && !in.Peek(1).Is("(")) insert.columns = ParseColumnNames(in);
  insert.fingerprint = in.FingerprintFrom(columns);
  if (insert.partition.empty()) insert.partition = ParsePartitionSpec(in);
  const size_t query = in.position();
  insert.query = ParseQueryExpression(in);
  insert.fingerprint += in.FingerprintFrom(query);
  insert.span = in.SpanFrom(start);
  return insert;
}

// What follows the opening of either form.
StatementSet ParseStatementSet(TokenStream& in, size_t start) {
  StatementSet set;
  while (!in.Accept("END")) {
    if (in.AtEnd()) FailAt(in.SpanFrom(start), "this statement set has no END");
    if (in.Accept(";")) continue;
    if (!in.At("INSERT")) in.Fail("INSERT or END, since a statement set holds only INSERTs");
    set.inserts.push_back(ParseInsert(in));
    if (!in.AtEnd()) in.Expect(";");
  }
  if (set.inserts.empty()) FailAt(in.SpanFrom(start), "this statement set has no INSERT");
  return set;
}

QueryStatement ParseQueryStatement(TokenStream& in) {
  QueryPtr query = ParseQueryExpression(in);
  // A string that is only shown changes nothing that is read or written.
  if (const auto* select = std::get_if<Select>(&query->body)) {
    for (const SelectItem& item : select->items) in.AllowUnsetVariable(item.expr->span);
  }
  return {std::move(query)};
}

// What EXPLAIN and EXECUTE take.
std::optional<Node> ParseJob(TokenStream& in) {
  const size_t start = in.position();
  in.Accept("EXECUTE");
  if (in.Accept("STATEMENT")) {
    in.Expect("SET BEGIN");
    return ParseStatementSet(in, start);
  }
  if (in.At("INSERT")) return ParseInsert(in);
  if (in.At("SELECT") || in.At("WITH") || in.At("VALUES") || in.At("(") || AtQuery(in)) {
    return ParseQueryStatement(in);
  }
  if (in.position() > start) in.Fail("INSERT or STATEMENT SET");
  return std::nullopt;
}

Explain ParseExplain(TokenStream& in) {
  Explain explain;
  if (in.AcceptAny({"PLAN FOR", "EXTENDED"}).empty()) {
    do {
      const std::string_view detail =
          in.AcceptAny({"ESTIMATED_COST", "CHANGELOG_MODE", "JSON_EXECUTION_PLAN", "PLAN_ADVICE"});
      if (!detail.empty()) explain.details.emplace_back(detail);
    } while (!explain.details.empty() && in.Accept(","));
  }
  const size_t start = in.position();
  std::optional<Node> job = ParseJob(in);
  if (!job) in.Fail("a query, an INSERT or a statement set");
  explain.statement =
      std::make_shared<Statement>(Statement{*std::move(job), in.SpanFrom(start), in.dialect()});
  return explain;
}

Set ParseSet(TokenStream& in) {
  if (in.AtEnd()) return {};
  Set set{.key_span = in.NextSpan()};
  set.key = in.ExpectString("a setting's name");
  if (set.key.empty()) FailAt(set.key_span, "the setting's name is empty");
  in.Expect("=");
  set.value_span = in.NextSpan();
  // The session decides, as Hadoop's settings have variables of their own.
  in.AllowUnsetVariable(set.value_span);
  set.value = in.ExpectString("the setting's value");
  return set;
}

Reset ParseReset(TokenStream& in) {
  if (in.AtEnd()) return {};
  Reset reset{.key_span = in.NextSpan()};
  reset.key = in.ExpectString("a setting's name");
  if (reset.key.empty()) FailAt(reset.key_span, "the setting's name is empty");
  return reset;
}

StopJob ParseStopJob(TokenStream& in) {
  StopJob stop{.id = in.ExpectString("the job's id")};
  stop.with_savepoint = in.Accept("WITH SAVEPOINT");
  stop.with_drain = in.Accept("WITH DRAIN");
  return stop;
}

std::optional<Node> ParseSessionStatement(TokenStream& in) {
  using enum ShellCommand::Kind;
  in.RefuseAny({"UPDATE", "DELETE", "MERGE", "UPSERT"}, "rows change only through INSERT");
  in.RefuseAny({"CALL", "ANALYZE TABLE", "COMPILE PLAN", "COMPILE AND EXECUTE PLAN", "EXECUTE PLAN",
                "ADD FILE"});
  if (in.is_hive() && in.At("FROM")) {
    FailAt(in.NextSpan(), "Hive's FROM ... INSERT is not supported; use a statement set");
  }
  if (in.Accept("SET")) return ParseSet(in);
  if (in.Accept("RESET")) return ParseReset(in);
  if (in.Accept("EXPLAIN")) return ParseExplain(in);
  if (in.Accept("BEGIN")) {
    in.Expect("STATEMENT SET ;");
    return ParseStatementSet(in, 0);
  }
  if (in.Accept("SHOW JOBS")) return ShowJobs{};
  if (in.Accept("STOP JOB")) return ParseStopJob(in);
  if (const auto verb = in.AcceptAny({"ADD JAR", "REMOVE JAR"}); !verb.empty()) {
    in.AllowUnsetVariable(in.NextSpan());
    return Jar{in.ExpectString("the jar's path"), verb == "REMOVE JAR"};
  }
  if (in.Accept("HELP")) return ShellCommand{kHelp};
  if (in.Accept("CLEAR")) return ShellCommand{kClear};
  if (!in.AcceptAny({"QUIT", "EXIT"}).empty()) return ShellCommand{kQuit};
  return ParseJob(in);
}

}  // namespace

Statement ParseStatement(TokenStream& in) {
  if (in.Accept("FLINK SQL >")) {
    FailAt(in.SpanFrom(0), "the prompt of Flink's shell was pasted with the statement; remove it");
  }
  std::optional<Statement> statement;
  if (std::optional<Node> node = ParseSessionStatement(in)) {
    statement = {*std::move(node), in.SpanFrom(0), in.dialect()};
  } else {
    statement = ParseCatalogStatement(in);
  }
  if (!statement) in.Fail("a statement, such as CREATE, INSERT, SELECT or SET");
  in.ExpectEnd();
  return *std::move(statement);
}

}  // namespace inlet::sql
