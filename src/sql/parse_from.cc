#include <algorithm>

#include "sql/generators.h"
#include "sql/grammar.h"

namespace inlet::sql {
namespace {

int HeightBelow(const NamedTable& table) { return HeightOf(std::vector{table.as_of}); }
int HeightBelow(const DerivedTable& table) { return table.query->height; }
int HeightBelow(const Unnest& unnest) { return HeightOf(unnest.args); }
int HeightBelow(const TableFunction& function) {
  return std::max(function.call->height, HeightOf(function.partition_by));
}
int HeightBelow(const Join& join) {
  return std::max({join.left->height, join.right->height, HeightOf(std::vector{join.condition})});
}
int HeightBelow(const MatchRecognize& match) {
  std::vector<ExprPtr> exprs = match.partition_by;
  exprs.push_back(match.within);
  for (const SortKey& key : match.order_by) exprs.push_back(key.expr);
  for (const SelectItem& measure : match.measures) exprs.push_back(measure.expr);
  for (const PatternDefinition& definition : match.definitions)
    exprs.push_back(definition.condition);
  return std::max(match.input->height, HeightOf(exprs));
}

TableRefPtr MakeTable(const TokenStream& in, size_t start, TableRef table) {
  table.span = in.SpanFrom(start);
  table.height = 1 + std::visit([](const auto& node) { return HeightBelow(node); }, table.node);
  TokenStream::CheckHeight(table.height, table.span);
  return std::make_shared<const TableRef>(std::move(table));
}

NamedTable ParseNameAndHints(TokenStream& in) {
  NamedTable table{.name = ParseTableName(in)};
  table.options = ParseOptionsHint(in);
  if (in.Accept("FOR SYSTEM_TIME AS OF")) table.as_of = ParseArithmetic(in);
  return table;
}

TableRef ParseUnaliased(TokenStream& in) {
  const bool lateral = in.Accept("LATERAL");
  if (in.Peek(1).Is("(") && in.Accept("UNNEST")) {
    Unnest unnest{.args = ParseParenthesisedList(in, ParseExpr)};
    unnest.with_ordinality = in.Accept("WITH ORDINALITY");
    return {.node = std::move(unnest)};
  }
  const bool wrapped = in.Accept("TABLE (");
  if (wrapped || (in.Peek().kind == Token::Kind::kWord && in.Peek(1).Is("(") && !AtQuery(in))) {
    TableFunction function{.lateral = lateral};
    function.call = ParseCall(in, &function.partition_by);
    if (wrapped) in.Expect(")");
    if (IsGenerator(*function.call)) return {.node = Unnest{.args = {function.call}}};
    return {.node = std::move(function)};
  }
  if (lateral || AtParenthesisedQuery(in)) {
    return {.node = DerivedTable{ParseParenthesisedQuery(in), lateral}};
  }
  if (!in.Accept("(")) return {.node = ParseNameAndHints(in)};
  TableRef inner = *ParseFrom(in);
  in.Expect(")");
  return inner;
}

void ParseTableAlias(TokenStream& in, TableRef& table) {
  in.RefuseAny({"TABLESAMPLE", "PIVOT", "UNPIVOT"});
  if (in.At("MATCH_RECOGNIZE")) return;
  if (std::string alias = ParseAlias(in); !alias.empty()) {
    table.alias = std::move(alias);
    table.column_aliases = in.At("(") ? ParseColumnNames(in) : std::vector<Identifier>();
  }
  in.RefuseAny({"TABLESAMPLE"});
}

TableRefPtr ParseTable(TokenStream& in) {
  const TokenStream::Nesting nesting(in);
  const size_t start = in.position();
  TableRef table = ParseUnaliased(in);
  ParseTableAlias(in, table);
  if (!in.At("MATCH_RECOGNIZE")) return MakeTable(in, start, std::move(table));
  TableRefPtr input = MakeTable(in, start, std::move(table));
  const size_t match_start = in.position();
  in.Take();
  table = {.node = ParseMatchRecognize(in, std::move(input))};
  ParseTableAlias(in, table);
  return MakeTable(in, match_start, std::move(table));
}

// What follows Hive's LATERAL VIEW.
void ParseLateralView(TokenStream& in, Join& join) {
  const size_t start = in.position();
  if (in.Accept("OUTER")) {
    join.kind = Join::Kind::kLeft;
    join.condition = MakeExpr(in, start, {.kind = Expr::Kind::kBoolean, .text = "TRUE"});
  }
  const ExprPtr call = ParseCall(in);
  if (!IsGenerator(*call)) {
    FailAt(call->span, "LATERAL VIEW {} is not supported; there are {}", call->text,
           kGeneratorNames);
  }
  TableRef table{.node = Unnest{.args = {call}}, .alias = in.ExpectIdentifier("an alias").text};
  if (in.Accept("AS")) table.column_aliases = ParseList(in, ParseColumnName);
  join.right = MakeTable(in, start, std::move(table));
}

std::optional<Join::Kind> ParseJoinKind(TokenStream& in) {
  using enum Join::Kind;
  in.RefuseAny({"LEFT SEMI JOIN", "LEFT ANTI JOIN"}, "use EXISTS or NOT EXISTS");
  if (in.Accept("JOIN")) return kInner;
  if (in.Accept("CROSS APPLY")) return kCross;
  if (in.Accept("OUTER APPLY")) return kLeft;
  const std::string_view word = in.AcceptAny({"INNER", "CROSS", "LEFT", "RIGHT", "FULL"});
  if (word.empty()) return std::nullopt;
  if (word != "INNER" && word != "CROSS") in.Accept("OUTER");
  in.Expect("JOIN");
  if (word == "INNER") return kInner;
  if (word == "CROSS") return kCross;
  return word == "LEFT" ? kLeft : word == "RIGHT" ? kRight : kFull;
}

void ParseJoinCondition(TokenStream& in, Join& join, bool required) {
  if (in.Accept("ON")) {
    join.condition = ParseExpr(in);
  } else if (in.Accept("USING")) {
    join.using_columns = ParseColumnNames(in);
  } else if (required) {
    in.Fail("ON or USING");
  } else if (join.kind == Join::Kind::kInner) {
    join.kind = Join::Kind::kCross;
  }
}

// False if no join is next.
bool ParseJoin(TokenStream& in, Join& join) {
  if (in.Accept("LATERAL VIEW")) {
    ParseLateralView(in, join);
    return true;
  }
  join.natural = in.Accept("NATURAL");
  const bool is_apply = in.Peek(1).Is("APPLY");
  const auto kind = !join.natural && in.Accept(",") ? Join::Kind::kCross : ParseJoinKind(in);
  if (!kind && join.natural) in.Fail("JOIN");
  if (!kind) return false;
  join.kind = *kind;
  join.right = ParseTable(in);
  if (join.kind != Join::Kind::kCross && !join.natural && !is_apply) {
    ParseJoinCondition(in, join, /*required=*/!in.is_hive());
  }
  return true;
}

}  // namespace

TableRefPtr ParseFrom(TokenStream& in) {
  const size_t start = in.position();
  TableRefPtr table = ParseTable(in);
  for (Join join; ParseJoin(in, join); join = {}) {
    join.left = std::move(table);
    table = MakeTable(in, start, {.node = join});
  }
  return table;
}

TableRefPtr ParseNamedTable(TokenStream& in) {
  const size_t start = in.position();
  return MakeTable(in, start, {.node = ParseNameAndHints(in)});
}

std::string ParseAlias(TokenStream& in) {
  if (in.Accept("AS")) return in.ExpectIdentifier("an alias").text;
  // Hive reserves few words, so those that may follow must be told apart here.
  if (!in.AtIdentifier() || (in.is_hive() && (in.Peek(1).Is("BY") || in.Peek().Is("OFFSET")))) {
    return {};
  }
  std::string alias = in.ExpectIdentifier("an alias").text;
  in.MarkSuspect({"FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION", "JOIN", "LEFT",
                  "RIGHT", "INNER", "CROSS", "LIKE", "BETWEEN", "OVER"});
  return alias;
}

}  // namespace inlet::sql
