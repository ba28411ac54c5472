#include <algorithm>
#include <utility>

#include "sql/generators.h"
#include "sql/grammar.h"

namespace inlet::sql {
namespace {

class Height {
 public:
  int value() const { return value_; }

  template <typename Node>
  void Add(const std::shared_ptr<const Node>& node) {
    if (node) value_ = std::max(value_, node->height);
  }
  void Add(const Select& select) {
    for (const SelectItem& item : select.items) Add(item.expr);
    for (const ExprPtr& key : select.group_by) Add(key);
    for (const NamedWindow& entry : select.windows)
      value_ = std::max(value_, HeightOf(entry.window));
    Add(select.from);
    Add(select.where);
    Add(select.having);
  }
  void Add(const Values& values) {
    for (const Values::Row& row : values.rows) {
      for (const ExprPtr& value : row.values) Add(value);
    }
  }
  void Add(const SetOperation& operation) {
    for (const QueryPtr& input : operation.inputs) Add(input);
  }

 private:
  int value_ = 0;
};

QueryPtr MakeQuery(const TokenStream& in, size_t start, Query query) {
  Height height;
  std::visit([&](const auto& body) { height.Add(body); }, query.body);
  for (const CommonTable& table : query.with) height.Add(table.query);
  for (const SortKey& key : query.order_by) height.Add(key.expr);
  query.span = in.SpanFrom(start);
  query.height = height.value() + 1;
  TokenStream::CheckHeight(query.height, query.span);
  return std::make_shared<const Query>(std::move(query));
}

SelectItem ParseSelectItem(TokenStream& in) {
  const size_t start = in.position();
  if (in.Accept("*")) return {.expr = MakeExpr(in, start, {.kind = Expr::Kind::kStar})};
  ExprPtr expr = ParseExpr(in);
  if (expr->kind == Expr::Kind::kStar) return {.expr = std::move(expr)};
  if (IsGenerator(*expr) && in.Peek(1).Is("(") && in.Accept("AS")) {
    Expr named = *expr;
    for (const Identifier& name : ParseColumnNames(in)) named.path.push_back(name.text);
    return {.expr = std::make_shared<const Expr>(std::move(named))};
  }
  return {std::move(expr), ParseAlias(in)};
}

ExprPtr ParseGroupItem(TokenStream& in) {
  const size_t start = in.position();
  if (in.Accept("( )")) return MakeCall(in, start, "ROW", {});
  if (!in.Accept("GROUPING SETS")) return ParseExpr(in);
  const TokenStream::Nesting nesting(in);
  return MakeCall(in, start, "GROUPING SETS", ParseParenthesisedList(in, ParseGroupItem));
}

std::vector<ExprPtr> ParseGroupBy(TokenStream& in) {
  const size_t start = in.position();
  std::vector<ExprPtr> items = ParseList(in, ParseGroupItem);
  if (!in.is_hive()) return items;
  in.RefuseAny({"GROUPING SETS"}, "write GROUP BY GROUPING SETS (...)");
  if (!in.Accept("WITH")) return items;
  const std::string_view name = in.ExpectAny({"ROLLUP", "CUBE"});
  return {MakeCall(in, start, name, std::move(items))};
}

NamedWindow ParseNamedWindow(TokenStream& in) {
  Identifier name = in.ExpectIdentifier("a window's name");
  in.Expect("AS");
  return {std::move(name), ParseWindow(in)};
}

Select ParseSelect(TokenStream& in) {
  Select select{.hints = ParseSelectHints(in)};
  select.distinct = in.AcceptAny({"DISTINCT", "ALL"}) == "DISTINCT";
  if (in.is_hive() && in.Peek(1).Is("(")) in.RefuseAny({"TRANSFORM"});
  select.items = ParseList(in, ParseSelectItem);
  if (in.Accept("FROM")) select.from = ParseFrom(in);
  if (in.Accept("WHERE")) select.where = ParseExpr(in);
  if (in.Accept("GROUP")) {
    in.Expect("BY");
    select.group_by = ParseGroupBy(in);
  }
  if (in.Accept("HAVING")) select.having = ParseExpr(in);
  if (in.Accept("WINDOW")) select.windows = ParseList(in, ParseNamedWindow);
  return select;
}

Values::Row ParseRow(TokenStream& in) {
  const ExprPtr row = ParseExpr(in);
  if (row->kind == Expr::Kind::kCall && row->text == "ROW") return {row->args, row->span};
  return {{row}, row->span};
}

Values ParseValues(TokenStream& in) {
  Values values{ParseList(in, ParseRow)};
  for (const Values::Row& row : values.rows) {
    if (row.values.size() != values.rows[0].values.size()) {
      FailAt(row.span, "this row's width is {}, but the first row's is {}", row.values.size(),
             values.rows[0].values.size());
    }
  }
  return values;
}

// These give a query that MakeQuery has yet to finish, so that ORDER BY can join it.

Query ParseQueryOperand(TokenStream& in) {
  if (in.At("(")) return {.body = ParseParenthesisedQuery(in)};
  if (in.At("TABLE")) return {.body = ParseExplicitTable(in)};
  if (in.Accept("VALUES")) return {.body = ParseValues(in)};
  if (!in.Accept("SELECT")) in.Fail("SELECT or VALUES");
  return {.body = ParseSelect(in)};
}

QueryPtr FinishQuery(const TokenStream& in, size_t start, Query query) {
  const auto* inner = std::get_if<QueryPtr>(&query.body);
  const bool bare = query.with.empty() && query.order_by.empty() && !query.limit && !query.offset;
  return inner != nullptr && bare ? *inner : MakeQuery(in, start, std::move(query));
}

// INTERSECT binds more tightly than UNION and EXCEPT.
Query ParseSetOperations(TokenStream& in, bool intersections) {
  using enum SetOperation::Kind;
  const auto parse_input = [&] {
    return intersections ? ParseQueryOperand(in) : ParseSetOperations(in, true);
  };
  const size_t start = in.position();
  Query query = parse_input();
  while (intersections ? in.At("INTERSECT") : in.At("UNION") || in.At("EXCEPT")) {
    const auto kind = intersections ? kIntersect : in.Peek().Is("UNION") ? kUnion : kExcept;
    const bool all = in.Peek(1).Is("ALL");
    const auto* run = std::get_if<SetOperation>(&query.body);
    if (run == nullptr || run->kind != kind || run->all != all) {
      query = {.body = SetOperation{kind, all, {FinishQuery(in, start, std::move(query))}}};
    }
    in.Take();
    in.AcceptAny({"ALL", "DISTINCT"});
    const size_t input_start = in.position();
    std::get<SetOperation>(query.body)
        .inputs.push_back(FinishQuery(in, input_start, parse_input()));
  }
  return query;
}

CommonTable ParseCommonTable(TokenStream& in) {
  CommonTable table{.name = in.ExpectIdentifier("a name for the query")};
  if (in.At("(")) table.columns = ParseColumnNames(in);
  in.Expect("AS");
  table.query = ParseParenthesisedQuery(in);
  return table;
}

void ParseLimit(TokenStream& in, Query& query) {
  constexpr std::string_view kCount = "a number of rows";
  if (in.Accept("LIMIT") && !in.Accept("ALL")) {
    query.limit = in.ExpectInteger(kCount);
    if (in.Accept(",")) query.offset = std::exchange(*query.limit, in.ExpectInteger(kCount));
  }
  if (in.Accept("OFFSET")) {
    query.offset = in.ExpectInteger(kCount);
    in.AcceptAny({"ROW", "ROWS"});
  }
  if (!query.limit && in.Accept("FETCH")) {
    in.ExpectAny({"FIRST", "NEXT"});
    query.limit = in.Peek().kind == Token::Kind::kNumber ? in.ExpectInteger(kCount) : 1;
    in.ExpectAny({"ROW ONLY", "ROWS ONLY"});
  }
}

}  // namespace

bool AtQuery(const TokenStream& in, size_t ahead) {
  const Token& token = in.Peek(ahead);
  return token.Is("SELECT") || token.Is("WITH") || token.Is("VALUES") ||
         (token.Is("TABLE") && !in.Peek(ahead + 1).Is("("));
}

bool AtParenthesisedQuery(const TokenStream& in) {
  int open = 0;
  while (open <= kMaxDepth && in.Peek(open).Is("(")) ++open;
  if (open == 0 || !AtQuery(in, open)) return false;
  if (open == 1) return true;
  // `((SELECT ...) + 1)` and `((SELECT ...) UNION ...)` differ only after the inner parentheses.
  size_t ahead = open;
  for (; open > 1 && in.Peek(ahead).kind != Token::Kind::kEnd; ++ahead) {
    open += in.Peek(ahead).Is("(") ? 1 : in.Peek(ahead).Is(")") ? -1 : 0;
  }
  constexpr std::string_view kClauses[] = {"UNION", "EXCEPT", "INTERSECT", "ORDER",
                                           "LIMIT", "OFFSET", "FETCH"};
  return std::ranges::any_of(kClauses, [&](auto word) { return in.Peek(ahead).Is(word); });
}

QueryPtr ParseQueryExpression(TokenStream& in) {
  const TokenStream::Nesting nesting(in);
  const size_t start = in.position();
  in.RefuseAny({"WITH RECURSIVE"});
  std::vector<CommonTable> with;
  if (in.Accept("WITH")) {
    with = ParseList(in, ParseCommonTable);
    if (in.At("INSERT")) FailAt(in.NextSpan(), "WITH goes after INSERT INTO and the table's name");
  }
  Query query = ParseSetOperations(in, /*intersections=*/false);
  query.with = std::move(with);
  if (in.Accept("ORDER")) {
    in.Expect("BY");
    query.order_by = ParseSortKeys(in);
  }
  if (in.is_hive()) in.RefuseAny({"SORT BY", "DISTRIBUTE BY", "CLUSTER BY"});
  ParseLimit(in, query);
  return FinishQuery(in, start, std::move(query));
}

QueryPtr ParseParenthesisedQuery(TokenStream& in) {
  in.Expect("(");
  QueryPtr query = ParseQueryExpression(in);
  in.Expect(")");
  return query;
}

QueryPtr ParseExplicitTable(TokenStream& in) {
  const size_t start = in.position();
  in.Expect("TABLE");
  Select select{.from = ParseNamedTable(in)};
  select.items = {{.expr = MakeExpr(in, start, {.kind = Expr::Kind::kStar})}};
  return MakeQuery(in, start, {.body = std::move(select)});
}

StoredQuery ParseStoredQuery(TokenStream& in) {
  // Views are stored in the default dialect, where these would give other results.
  for (size_t i = 0; in.is_hive() && in.Peek(i).kind != Token::Kind::kEnd; ++i) {
    if (in.Peek(i).Is("/") || (in.Peek(i).Is("[") && in.Peek(i + 1).kind != Token::Kind::kString)) {
      FailAt(in.NextSpan(),
             "a view in Hive's dialect that divides or indexes an array is not supported; create "
             "it after SET table.sql-dialect=default, with CAST(a AS DOUBLE) / b for a / b and a[i "
             "+ 1] for a[i]");
    }
  }
  const size_t start = in.position();
  QueryPtr tree = ParseQueryExpression(in);
  return {std::move(tree), in.SqlFrom(start)};
}

}  // namespace inlet::sql
