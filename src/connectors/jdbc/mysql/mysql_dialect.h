#pragma once

#include "connectors/jdbc/database/dialect.h"

namespace inlet::jdbc {

/// Returns the dialect of MySQL and MariaDB.
const Dialect& MysqlDialect();

}  // namespace inlet::jdbc
