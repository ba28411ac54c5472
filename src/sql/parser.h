#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "sql/ast.h"
#include "types/type.h"

namespace inlet::sql {

struct ParseOptions {
  /// The script starts in this dialect. `SET table.sql-dialect` changes it for what follows.
  Dialect dialect = Dialect::kDefault;
  /// RESET goes back to this dialect.
  Dialect reset_dialect = Dialect::kDefault;
  /// `${NAME}` in a string literal, or in the value of SET, is replaced if NAME is here.
  std::map<std::string, std::string> variables;
  /// Whether any other `${NAME}` is an error where it would change what is read or written.
  bool requires_variables = false;
};

struct ParsedScript {
  /// These are the statements that have no error.
  std::vector<Statement> statements;
  /// The errors are in order, with at most one for each statement.
  std::vector<Status> errors;
};

/// Parses a script, and goes on at the next statement after an error. Logs a warning if a comment
/// hides the script's only INSERT.
ParsedScript ParseScriptWithErrors(const std::shared_ptr<const Script>& script,
                                   const ParseOptions& options = {});

/// Parses a script, and fails with its first error.
Result<std::vector<Statement>> ParseScript(const std::shared_ptr<const Script>& script,
                                           const ParseOptions& options = {});

/// These read what a catalog stores. `origin` names the text in errors, as in "view orders_eu".
Result<ExprPtr> ParseExpression(std::string_view text, std::string_view origin = "expression");
Result<QueryPtr> ParseQuery(std::string_view text, std::string_view origin = "query");
/// Parses a type as DDL spells it, or as Flink serialises it.
Result<Type> ParseType(std::string_view text);

/// Returns whether a shell should run the text: it ends with a semicolon that is outside quotes,
/// comments and statement sets.
bool EndsStatement(std::string_view text, Dialect dialect = Dialect::kDefault);

/// Returns the name in the text's first `${NAME}` that is not among `variables`, or "".
std::string FindUnsetVariable(std::string_view text,
                              const std::map<std::string, std::string>& variables = {});

/// Returns the keywords in upper case and sorted, for completion.
const std::vector<std::string>& Keywords();

/// These put `name` in backticks, and 'text' in quotes, so that the default dialect reads them
/// back.
std::string QuoteIdentifier(std::string_view name);
std::string QuoteString(std::string_view text);

}  // namespace inlet::sql
