#pragma once

#include <memory>

#include "connectors/kafka/kafka_source.h"

namespace inlet::kafka {

/// Finds the partitions of a scan, and tells its consumer group what is committed.
Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(std::shared_ptr<const Scan> scan,
                                                        const ReadContext& context);

}  // namespace inlet::kafka
