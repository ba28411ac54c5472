#pragma once

#include <memory>

#include "connectors/connector.h"
#include "connectors/hudi/table/hudi_table.h"

namespace inlet::hudi {

Result<std::shared_ptr<const Sink>> MakeHudiSink(HudiTable table, const TableContext& context,
                                                 const WriteRequest& request);

/// Returns the key by which the sink finds rows, or nothing unless the table upserts.
Result<std::optional<SinkKey>> FindHudiSinkKey(const HudiTable& table);

}  // namespace inlet::hudi
