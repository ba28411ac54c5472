#include "sql/parser.h"

#include <fmt/ranges.h>

#include <random>

#include "base/log.h"
#include "base/testing.h"

namespace inlet::sql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Cases = std::vector<std::pair<std::string, std::string>>;

constexpr Dialect kHive = Dialect::kHive;

std::shared_ptr<const Script> MakeScript(std::string text) {
  return std::make_shared<const Script>(Script{"t.sql", std::move(text)});
}

Result<std::vector<Statement>> Parse(std::string text, Dialect dialect = Dialect::kDefault) {
  return ParseScript(MakeScript(std::move(text)),
                     {.dialect = dialect, .variables = {{"V", "a';"}}});
}

template <typename T>
T ParseOne(std::string text, Dialect dialect = Dialect::kDefault) {
  return std::get<T>(Must(Parse(std::move(text), dialect)).at(0).node);
}

// `(+ a 1)`.
std::string Tree(const ExprPtr& expr) {
  using enum Expr::Kind;
  if (expr->kind == kNull) return "NULL";
  if (expr->kind == kStar) return "*";
  if (expr->kind == kSubquery) return "query";
  if (expr->kind == kString) return "'" + expr->text + "'";
  if (expr->kind == kColumn) return fmt::to_string(fmt::join(expr->path, "."));
  if (expr->args.empty() && expr->kind != kCall) return expr->text;
  std::string text = "(" + expr->text;
  for (const ExprPtr& arg : expr->args) text += " " + Tree(arg);
  return text + (expr->type ? " " + expr->type->ToString() : "") + ")";
}

std::string TreeOf(const std::string& expression, Dialect dialect = Dialect::kDefault) {
  const QueryPtr query = ParseOne<QueryStatement>("SELECT " + expression, dialect).query;
  return Tree(std::get<Select>(query->body).items.at(0).expr);
}

std::string Repeat(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

TEST(ParserTest, ExpressionsBindAsInFlink) {
  for (const auto& [text, tree] : Cases{
           {"1 + 2 * 3 - 4", "(- (+ 1 (* 2 3)) 4)"},
           {"a - -1.5e3", "(- a -1.5e3)"},
           {"-a % +b", "(% (NEGATE a) b)"},
           {"a || b = c", "(= (|| a b) c)"},
           {"NOT a = b AND c OR d OR e", "(OR (AND (NOT (= a b)) c) d e)"},
           {"a != b IS NOT TRUE", "(IS NOT TRUE (<> a b))"},
           {"a IS NOT DISTINCT FROM b", "(IS NOT DISTINCT FROM a b)"},
           {"a NOT BETWEEN 1 AND 2 AND b", "(AND (NOT (BETWEEN a 1 2)) b)"},
           {"a NOT LIKE 'x' ESCAPE '#'", "(NOT (LIKE a 'x' '#'))"},
           {"(a, b) IN ((1, 2))", "(IN (ROW a b) (ROW 1 2))"},
           {"a IN (SELECT 1) OR a > ANY (SELECT 2)", "(OR (IN a query) (SOME a > query))"},
           {"((SELECT 1) + 1)", "(+ query 1)"},
           {"CASE a WHEN 1, 2 THEN b END", "(CASE (OR (= a 1) (= a 2)) b NULL)"},
           {"t.`a b`[1].c", "(c (ITEM t.a b 1))"},
           {"MAP['k', ARRAY[1]]", "(MAP 'k' (ARRAY 1))"},
           {"try_cast(a AS dec(5, 2))", "(TRY_CAST a DECIMAL(5, 2))"},
           {"pi * `pi` + pi.a", "(+ (* (PI) pi) pi.a)"},
           {"COUNT(*)", "(COUNT *)"},
           {"EXTRACT(day FROM current_date)", "(EXTRACT DAY (CURRENT_DATE))"},
           {"CEILING(t TO HOUR)", "(CEIL t HOUR)"},
           {"TRIM(LEADING FROM a)", "(TRIM LEADING ' ' a)"},
           {"POSITION('a' IN b FROM 2)", "(POSITION 'a' b 2)"},
           {"OVERLAY(a PLACING b FROM 1 FOR 2)", "(OVERLAY a b 1 2)"},
           {"JSON_VALUE(a, 'p' RETURNING INT DEFAULT 1 ON ERROR)",
            "(JSON_VALUE a 'p' NULL NULL DEFAULT 1 INT)"},
           {"JSON_OBJECT(KEY 'a' VALUE 1 ABSENT ON NULL)", "(JSON_OBJECT ABSENT 'a' 1)"},
           {"INTERVAL '1 02:03:04.5' DAY TO SECOND", "93784500"},
           {"INTERVAL -'1-2' YEAR TO MONTH", "-14"},
           {R"('it''s \n' '${V}${W}')", R"('it's \na';${W}')"},
           {R"(U&'\4E2D\+01F600')", "'中😀'"},
           {"X'4142'", "AB"},
           {"金额 /* a */ + -- b\n 1 # c", "(+ 金额 1)"},
       }) {
    EXPECT_EQ(TreeOf(text), tree) << text;
  }
}

TEST(ParserTest, HiveHasItsOwnLiteralsAndFewerReservedWords) {
  EXPECT_EQ(TreeOf(R"(concat("a\tb", '\001\'', user))", kHive), "(CONCAT 'a\tb' '\001'' user)");
  EXPECT_EQ(TreeOf("date == 1 AND a REGEXP 'x'", kHive), "(AND (= date 1) (REGEXP a 'x'))");
}

TEST(ParserTest, TypesReadBackFromBothOfTheirForms) {
  for (const auto& [text, name] : Cases{
           {"varchar", "STRING"},
           {"integer not null array", "ARRAY<INT NOT NULL>"},
           {"TIMESTAMP(3) WITH LOCAL TIME ZONE", "TIMESTAMP_LTZ(3)"},
           {"MAP<CHAR,ARRAY<NUMERIC>>", "MAP<CHAR(1), ARRAY<DECIMAL(10, 0)>>"},
           {"ROW(`a b` BYTES 'note', c DOUBLE PRECISION)", "ROW<`a b` BYTES, `c` DOUBLE>"},
           {"struct<date:time(3)>", "ROW<`date` TIME(3)>"},
       }) {
    const Type type = Must(ParseType(text));
    EXPECT_EQ(type.ToString(), name);
    EXPECT_EQ(Must(ParseType(type.ToString())), type);
    EXPECT_EQ(Must(ParseType(type.ToSerializedString())), type);
  }
}

TEST(ParserTest, QueriesKeepTheirShape) {
  const QueryPtr query = Must(ParseQuery(R"(
      WITH w AS (VALUES (1, 2))
      SELECT DISTINCT a x, SUM(b) OVER (ORDER BY c DESC ROWS 2 PRECEDING)
      FROM t /*+ x(y), `OPTIONS`('path' = '/a/*/b') */ LEFT JOIN w USING (a), UNNEST(t.l) AS u (e)
      UNION ALL SELECT 1, 2 INTERSECT SELECT 3, 4
      ORDER BY 1 NULLS LAST OFFSET 5 ROWS FETCH NEXT 7 ROWS ONLY)"));
  EXPECT_EQ(query->with.at(0).name.text, "w");
  EXPECT_EQ(query->order_by.at(0).nulls_first, false);
  EXPECT_EQ(query->offset, 5);
  EXPECT_EQ(query->limit, 7);
  const auto& inputs = std::get<SetOperation>(query->body).inputs;
  EXPECT_EQ(std::get<SetOperation>(inputs.at(1)->body).kind, SetOperation::Kind::kIntersect);
  const auto& select = std::get<Select>(inputs[0]->body);
  EXPECT_EQ(select.items[0].alias, "x");
  EXPECT_EQ(Tree(select.items[1].expr->over->frame->start.offset), "2");
  const auto& cross = std::get<Join>(select.from->node);
  EXPECT_EQ(cross.right->column_aliases.at(0).text, "e");
  const auto& left = std::get<Join>(cross.left->node);
  EXPECT_EQ(left.kind, Join::Kind::kLeft);
  EXPECT_EQ(std::get<NamedTable>(left.left->node).options.GetText("path"), "/a/*/b");
}

TEST(ParserTest, SetChangesTheDialectOfWhatFollows) {
  std::vector<Dialect> dialects;
  for (const Statement& statement : Must(Parse(
           "SET table.sql-dialect=hive; SELECT \"a\"; RESET; SET 'table.sql-dialect' = 'HIVE'; "
           "SHOW TABLES"))) {
    dialects.push_back(statement.dialect);
  }
  EXPECT_THAT(dialects, ElementsAre(Dialect::kDefault, kHive, kHive, Dialect::kDefault, kHive));
}

TEST(ParserTest, SetTakesValuesWithOrWithoutQuotes) {
  for (const auto& [text, value] : Cases{{"SET a.b-c=1 min ;", "1 min"},
                                         {"set a.b-c = hdfs://x/y -- why\r\n;", "hdfs://x/y"},
                                         {"SET 'a.b-c' = 'x;y'", "x;y"},
                                         {"SET a.b-c=${V};", "a';"},
                                         {"SET a.b-c=;", ""}}) {
    const Set set = ParseOne<Set>(text);
    EXPECT_EQ(set.key, "a.b-c") << text;
    EXPECT_EQ(set.value, value) << text;
  }
}

TEST(ParserTest, StatementSetsHaveTwoForms) {
  const std::string inserts =
      "INSERT INTO a SELECT CASE WHEN x THEN 1 END; INSERT INTO b VALUES 1;";
  for (const std::string opening : {"EXECUTE STATEMENT SET BEGIN ", "BEGIN STATEMENT SET; "}) {
    const auto statements = Must(Parse(opening + inserts + "END; SHOW TABLES"));
    ASSERT_EQ(statements.size(), 2);
    EXPECT_EQ(statements[0].As<StatementSet>()->inserts.size(), 2);
    EXPECT_FALSE(EndsStatement(opening + inserts));
    EXPECT_TRUE(EndsStatement(opening + inserts + "END; -- done"));
  }
  EXPECT_FALSE(EndsStatement("SELECT ';"));
  EXPECT_FALSE(EndsStatement("SELECT 1 -- ;"));
}

TEST(ParserTest, StoredTextHasQuotedNamesAndNoComments) {
  const auto view = ParseOne<CreateView>("CREATE VIEW v AS select a, -- x\n '${V}' FROM d.t");
  EXPECT_EQ(view.query.sql, "SELECT `a`, 'a'';' FROM `d`.`t`");
  for (const std::string text : {"", "it's", "a\r\nb\\", "`"}) {
    EXPECT_EQ(Must(ParseExpression(QuoteString(text)))->text, text);
  }
}

TEST(ParserTest, ErrorsNameThePlaceAndTheFix) {
  for (const auto& [text, message] : Cases{
           {"SELEC 1", "t.sql:1:1: syntax error at 'SELEC'; did you mean 'SELECT'?"},
           {"SELECT a\nFORM t", "t.sql:2:1: syntax error at 'FORM'; did you mean 'FROM'?"},
           {"CREATE TABLE t (a STIRNG)", "1:19: syntax error at 'STIRNG'; did you mean 'STRING'?"},
           {"CREATE TABLE t (a DATETIME)", "use TIMESTAMP(3)"},
           {"CREATE TABLE t (user INT)", "needs backticks: `user`"},
           {"CREATE TABLE t (a INT,)", "remove the comma before it"},
           {"CREATE TABLE t (a INT PRIMARY KEY)", "add NOT ENFORCED"},
           {"CREATE TABLE t (a INT) STORED AS orc", "SET table.sql-dialect=hive"},
           {"CREATE TABLE my-table (a INT)", "hyphen needs backticks"},
           {"SHOW TABLES\nSHOW VIEWS",
            "2:1: syntax error: expected the end of the statement, found "
            "'SHOW'; is a semicolon missing"},
           {"SELECT 'a", "1:8: this string has no closing quote"},
           {"SELECT 1 /* a", "1:10: this comment has no closing */"},
           {"SELECT \"a\"", "double quotes mean nothing"},
           {"SELECT * FROM ${T}", "only inside a string"},
           {"SELECT 名，b", "1:9: full-width comma ， (U+FF0C)"},
           {"\x1B[32mSELECT 1", "colour code"},
           {"Flink SQL> SELECT 1", "the prompt of Flink's shell"},
           {"SELECT 1；", "full-width semicolon"},
           {"SET a=b；", "full-width semicolon"},
           {"SELECT ‘a’", "1:8: curly quote ‘ (U+2018)"},
           {"SELECT 'a’", "1:10: curly quote ’ (U+2019)"},
           {"CREATE TABLE t WITH ('a'='b’,\n'c'='d')", "1:28: curly quote ’ (U+2019)"},
           {"-- \xD6\xD0\nSELECT 1", "1:4: the script is not UTF-8"},
           {std::string("\xFF\xFES\0", 4), "UTF-16"},
           {"SELECT INTERVAL '1:2' DAY TO HOUR", "write it as in '1 12'"},
           {"SET table.sql-dialect=mysql", "unknown dialect 'mysql'"},
           {"BEGIN STATEMENT SET; INSERT INTO a VALUES 1;", "has no END"},
           {"CREATE TEMPORARY FUNCTION f AS 'F'", "CREATE FUNCTION is not supported"},
           {"DELETE FROM t", "DELETE is not supported"},
           {"SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts PATTERN (A | B) DEFINE A AS x)",
            "alternatives"},
           {"SELECT ARRAY(SELECT 1)", "ARRAY(query) is not supported"},
           {"SELECT (a - b) DAY", "use TIMESTAMPDIFF"},
           {"ALTER TABLE t DROP PARTITION (d < '1')", "range of partitions is not supported"},
       }) {
    EXPECT_ERROR(Parse(text), message) << text;
  }
  EXPECT_ERROR(Parse("CREATE TABLE t (a INT) CLUSTERED BY (a)", kHive), "CLUSTERED BY is not");
  EXPECT_ERROR(Parse("CREATE TABLE t (a INT) WITH ('a'='b')", kHive), "sql-dialect=default");
}

TEST(ParserTest, ErrorsDoNotQuoteASecret) {
  for (const std::string option : {"'password' = hunter2", "'password' 'hunter2'",
                                   "'password = 'hunter2'", "'password' = \"hunter2\""}) {
    EXPECT_THAT(ErrorText(Parse("CREATE TABLE t WITH (" + option + ")")),
                testing::AllOf(HasSubstr("t.sql:1:"), Not(HasSubstr("hunter2"))));
  }
}

TEST(ParserTest, GoesOnAfterAnError) {
  const ParsedScript parsed = ParseScriptWithErrors(MakeScript("SELEC 1; SELECT 2; SELECT (;"));
  EXPECT_EQ(parsed.statements.size(), 1);
  EXPECT_EQ(parsed.errors.size(), 2);
}

TEST(ParserTest, RefusesEveryKindOfDeepNesting) {
  for (const auto& [head, piece] : Cases{{"SELECT ", "("},
                                         {"SELECT ", "NOT "},
                                         {"SELECT ", "f("},
                                         {"SELECT ", "CASE WHEN "},
                                         {"SELECT ", "INTERVAL "},
                                         {"SELECT 1", " + 1"},
                                         {"SELECT a", "[1]"},
                                         {"SELECT a", ".b"},
                                         {"SELECT 1", " UNION SELECT 1 EXCEPT SELECT 1"},
                                         {"", "SELECT * FROM ("},
                                         {"", "WITH a AS ("},
                                         {"SELECT * FROM ", "("},
                                         {"SELECT * FROM t", ", t"},
                                         {"CREATE TABLE t (a ", "ARRAY<"},
                                         {"CREATE TABLE t (a INT", " ARRAY"}}) {
    EXPECT_ERROR(Parse(head + Repeat(piece, 5'000)), "more than 256 levels deep") << piece;
  }
  EXPECT_ERROR(Parse("SELECT " + Repeat("CASE ", 40) + "a" + Repeat(" WHEN 1, 2 THEN 3 END", 40)),
               "compares too large a value");
}

TEST(ParserTest, LongListsAreNotNesting) {
  EXPECT_OK(Parse("SELECT " + Repeat("(", 200) + "1" + Repeat(")", 200)));
  EXPECT_OK(Parse("SELECT a = 0" + Repeat(" OR a = 1", 2'000)));
  EXPECT_OK(Parse("SELECT 1" + Repeat(" UNION ALL SELECT 1", 2'000)));
}

TEST(ParserTest, DamagedScriptsFailAtAPlace) {
  const std::string script = R"(
      CREATE TABLE t (a ROW<b INT>, c AS a.b + 1, WATERMARK FOR d AS d - INTERVAL '5' SECOND)
      WITH ('k' = 'v') LIKE u (EXCLUDING ALL); SET table.sql-dialect=hive;
      ALTER TABLE t ADD PARTITION (dt='\001') LOCATION "x"; INSERT INTO TABLE t /*+ OPTIONS('a'='b') */
      SELECT CASE WHEN f(DISTINCT x) OVER (ORDER BY y) THEN U&'\0041' END FROM (VALUES 1) v;)";
  ASSERT_OK(Parse(script));
  const ScopedLogSilence silence;
  std::mt19937 random(7);
  int failures = 0;
  for (int round = 0; round < 300; ++round) {
    std::string text = script;
    text.replace(random() % text.size(), random() % 9, script, random() % script.size(),
                 random() % 9);
    for (const Status& error : ParseScriptWithErrors(MakeScript(text)).errors) {
      EXPECT_THAT(error.message(), testing::StartsWith("t.sql:")) << text;
      ++failures;
    }
  }
  EXPECT_GT(failures, 150);
}

}  // namespace
}  // namespace inlet::sql
