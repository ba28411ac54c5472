#pragma once

#include <memory>
#include <vector>

#include "connectors/connector.h"
#include "connectors/hudi/table/hudi_table.h"

namespace inlet::hudi {

/// Returns the meta columns, for Connector::ListMetadata.
std::vector<MetadataKey> HudiMetadataKeys();

Result<SourceInfo> DescribeHudiSource(HudiTable table, const TableContext& context);

/// Snapshot, read-optimised, incremental or streaming, as the table's options say.
Result<std::shared_ptr<const Source>> MakeHudiSource(HudiTable table, const TableContext& context,
                                                     const ScanRequest& request);

/// Plans a lookup in the table's current rows, even if it is declared as a stream.
Result<Lookup> MakeHudiLookup(HudiTable table, const TableContext& context,
                              const ScanRequest& request);

}  // namespace inlet::hudi
