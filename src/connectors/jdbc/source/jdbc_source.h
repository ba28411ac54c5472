#pragma once

#include "connectors/connector.h"

namespace inlet::jdbc {

/// Plans a read of the rows that the table has when the job runs.
Result<std::shared_ptr<const Source>> MakeJdbcSource(const TableContext& context,
                                                     const ScanRequest& request);

}  // namespace inlet::jdbc
