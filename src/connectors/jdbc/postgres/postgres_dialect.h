#pragma once

#include "connectors/jdbc/database/dialect.h"

namespace inlet::jdbc {

const Dialect& PostgresDialect();

}  // namespace inlet::jdbc
