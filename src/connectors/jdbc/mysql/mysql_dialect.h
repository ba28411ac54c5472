#pragma once

#include "connectors/jdbc/database/dialect.h"

namespace inlet::jdbc {

/// Returns the dialect of MySQL and MariaDB.
const Dialect& MysqlDialect();

/// Returns whether the error of this statement means that a row has met another key's row.
bool IsKeyGuardError(std::string_view sql, int error);

}  // namespace inlet::jdbc
