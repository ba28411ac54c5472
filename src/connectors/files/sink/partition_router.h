#pragma once

#include <memory>

#include "connectors/files/sink/sink_config.h"

namespace inlet::files {

/// Sends all rows of a partition to one task, chosen by the partition's name.
std::unique_ptr<Router> MakePartitionRouter(std::shared_ptr<const SinkConfig> config,
                                            int task_count);

}  // namespace inlet::files
