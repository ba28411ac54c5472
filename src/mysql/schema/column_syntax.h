#pragma once

#include <optional>
#include <string>

#include "mysql/schema/definition.h"
#include "mysql/schema/tokens.h"

namespace inlet::mysql {

/// A ColumnSyntax is a column as CREATE TABLE or ALTER TABLE gives it. An empty charset means the
/// table's.
struct ColumnSyntax {
  Column column;
  bool is_primary_key = false;
  /// The column that it goes after; empty for FIRST.
  std::optional<std::string> after;
  bool is_unique = false;
  bool is_generated = false;
  /// Other than NULL.
  bool has_default = false;
};

/// Reads from the type to the end of the item. Nothing if it cannot be understood.
std::optional<ColumnSyntax> ParseColumnSyntax(std::string name, Tokens& tokens);

/// Takes a CHARACTER SET or COLLATE clause, and gives its character set; `default` for the
/// database's.
std::optional<std::string> TakeCharsetClause(Tokens& tokens);

}  // namespace inlet::mysql
