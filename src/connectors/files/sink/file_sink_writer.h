#pragma once

#include <memory>

#include "connectors/files/sink/sink_config.h"

namespace inlet::files {

std::unique_ptr<SinkWriter> MakeFileSinkWriter(std::shared_ptr<const SinkConfig> config,
                                               const WriteContext& context);

}  // namespace inlet::files
