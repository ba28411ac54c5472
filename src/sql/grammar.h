// These are the productions that one file of the parser needs from another. Each starts at the next
// token, and throws SyntaxError.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/ast.h"
#include "sql/token_stream.h"

namespace inlet::sql {

// parse_clause.cc

/// Parses `a.b.c`, of at most `max_parts` parts.
Name ParseName(TokenStream& in, std::string_view what, size_t max_parts);
Name ParseTableName(TokenStream& in);
Identifier ParseColumnName(TokenStream& in);
/// Parses `(a, b)`.
std::vector<Identifier> ParseColumnNames(TokenStream& in);
/// Parses `('key' = 'value', ...)`.
Properties ParseProperties(TokenStream& in);
/// These give nothing if their clause is not next.
Properties ParseOptionsHint(TokenStream& in);
SelectHints ParseSelectHints(TokenStream& in);
std::string ParseComment(TokenStream& in);
PartitionSpec ParsePartitionSpec(TokenStream& in);

// parse_type.cc

Type ParseDataType(TokenStream& in);

// parse_literal.cc

/// Parses a literal, or returns null if none is next.
ExprPtr ParseLiteral(TokenStream& in);
/// Parses `DAY(3) TO SECOND`, as its one or two units.
std::vector<std::string> ParseIntervalUnits(TokenStream& in);
bool IsYearMonthUnit(std::string_view unit);

// parse_expression.cc

ExprPtr ParseExpr(TokenStream& in);
/// Stops before a comparison, so that `POSITION(a IN b)` can be read.
ExprPtr ParseArithmetic(TokenStream& in);
/// Parses a column, literal, call or the like, with its subscripts and fields.
ExprPtr ParseOperand(TokenStream& in);
StoredExpr ParseStoredExpr(TokenStream& in);

/// These give the node the span from token `start` to here, and its height.
ExprPtr MakeExpr(const TokenStream& in, size_t start, Expr expr);
ExprPtr MakeCall(const TokenStream& in, size_t start, std::string_view name,
                 std::vector<ExprPtr> args);
ExprPtr MakeSymbol(const TokenStream& in, size_t start, std::string_view name);
ExprPtr MakeSubquery(const TokenStream& in, size_t start, QueryPtr query);
/// Returns the greatest height, skipping null expressions.
int HeightOf(const std::vector<ExprPtr>& exprs);
int HeightOf(const Window& window);

// parse_call.cc

/// Parses `name(...)`, with the clauses that may follow. Given `partition_by`, an argument may be
/// `TABLE t [PARTITION BY ...]`.
ExprPtr ParseCall(TokenStream& in, std::vector<ExprPtr>* partition_by = nullptr);
std::vector<SortKey> ParseSortKeys(TokenStream& in);
Window ParseWindow(TokenStream& in);

// parse_json_call.cc

/// Reads the arguments if `call` is a JSON function with a syntax of its own.
bool ParseJsonArguments(TokenStream& in, Expr& call);

// parse_query.cc

/// Returns whether SELECT, WITH, VALUES or TABLE is so many tokens ahead.
bool AtQuery(const TokenStream& in, size_t ahead = 0);
/// Returns whether the next token is a parenthesis around a query, not an expression or a join.
bool AtParenthesisedQuery(const TokenStream& in);
QueryPtr ParseQueryExpression(TokenStream& in);
QueryPtr ParseParenthesisedQuery(TokenStream& in);
/// Parses `TABLE t`.
QueryPtr ParseExplicitTable(TokenStream& in);
StoredQuery ParseStoredQuery(TokenStream& in);

// parse_from.cc

TableRefPtr ParseFrom(TokenStream& in);
/// Parses a table's name and hints.
TableRefPtr ParseNamedTable(TokenStream& in);
/// Parses `[AS] name`, or returns "" if no alias is next.
std::string ParseAlias(TokenStream& in);

// parse_match.cc

/// Parses what follows the word MATCH_RECOGNIZE.
MatchRecognize ParseMatchRecognize(TokenStream& in, TableRefPtr input);

// parse_table.cc. These start after the word TABLE, and fill in what follows.

void ParseCreateTable(TokenStream& in, CreateTable& table);
void ParseAlterTable(TokenStream& in, AlterTable& alter);

// parse_table_element.cc

/// Parses `(column, ..., WATERMARK ..., PRIMARY KEY ...)`. With `allows_position`, columns may say
/// FIRST or AFTER.
void ParseTableElements(TokenStream& in, TableElements& elements, bool allows_position = false);
void ParseTableElement(TokenStream& in, TableElements& elements, bool allows_position);

// parse_statement.cc

Statement ParseStatement(TokenStream& in);

// parse_catalog_statement.cc

/// Returns nothing if no statement about catalogs or their contents is next.
std::optional<Statement> ParseCatalogStatement(TokenStream& in);

}  // namespace inlet::sql
