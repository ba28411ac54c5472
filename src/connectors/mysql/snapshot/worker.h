#pragma once

#include <memory>

#include "connectors/mysql/source_spec.h"
#include "runtime/api/source.h"

namespace inlet::mysql {

/// Reads the chunks that the reader of the binlog orders, and gives their rows in its own task.
std::unique_ptr<SourceReader> MakeSnapshotWorker(std::shared_ptr<const SourceSpec> spec,
                                                 const ReadContext& context);

}  // namespace inlet::mysql
