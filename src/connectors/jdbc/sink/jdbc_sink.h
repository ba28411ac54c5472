#pragma once

#include "connectors/connector.h"

namespace inlet::jdbc {

/// Plans a write that appends, or replaces and deletes by key if the table declares one.
Result<std::shared_ptr<const Sink>> MakeJdbcSink(const TableContext& context,
                                                 const WriteRequest& request);

}  // namespace inlet::jdbc
