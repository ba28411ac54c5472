// These functions apply a DDL statement to a table's definition, or undo it.
#pragma once

#include <optional>
#include <string>

#include "mysql/schema/statement.h"

namespace inlet::mysql {

/// Returns the definition after an ALTER TABLE, or after a CREATE TABLE if `before` has no columns.
/// Returns nothing if the statement does not fit it.
std::optional<Definition> Alter(const Definition& before, const Statement& statement,
                                const std::string& database_charset);

/// Returns the definition before an ALTER TABLE, or nothing if the statement does not tell, as when
/// it drops or moves a column. A column that it modifies in place is taken to have kept its sign
/// and character set.
std::optional<Definition> UndoAlter(const Definition& after, const Statement& statement);

}  // namespace inlet::mysql
