#pragma once

#include <memory>
#include <vector>

#include "connectors/connector.h"
#include "connectors/hudi/table/hudi_table.h"

namespace inlet::hudi {

/// Returns the meta columns, for Connector::ListMetadata.
std::vector<MetadataKey> HudiMetadataKeys();

/// Snapshot, read-optimised, incremental or streaming, as the table's options say.
Result<std::shared_ptr<const Source>> MakeHudiSource(HudiTable table, const TableContext& context,
                                                     const ScanRequest& request);

}  // namespace inlet::hudi
