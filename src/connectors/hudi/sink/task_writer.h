// A Hudi sink's part in each task.
#pragma once

#include <memory>

#include "connectors/hudi/sink/sink_settings.h"
#include "runtime/api/sink.h"

namespace inlet::hudi {

/// Makes a task's writer. REQUIRES: the committer has recovered the table.
Result<std::unique_ptr<SinkWriter>> MakeTaskWriter(const SinkSettings& settings,
                                                   const WriteContext& context);

/// Brings all rows of a file group to the one writer that owns it.
std::unique_ptr<Router> MakeTaskRouter(const SinkSettings& settings, int task_count);

}  // namespace inlet::hudi
