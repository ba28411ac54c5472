#pragma once

#include "connectors/connector.h"

namespace inlet::jdbc {

/// Plans a lookup that asks the database for keys or, for a FULL cache, reads the whole table.
Result<Lookup> MakeJdbcLookup(const TableContext& context, const LookupRequest& request);

}  // namespace inlet::jdbc
