#pragma once

#include <memory>

#include "connectors/kafka/kafka_source.h"

namespace inlet::kafka {

/// Reads its partitions in turn, a batch from each, and decodes on the caller's thread.
Result<std::unique_ptr<SourceReader>> MakeReader(std::shared_ptr<const Scan> scan,
                                                 const ReadContext& context);

}  // namespace inlet::kafka
