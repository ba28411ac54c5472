#pragma once

#include <memory>

#include "connectors/mysql/source_spec.h"
#include "runtime/api/source.h"

namespace inlet::mysql {

/// Makes a snapshot worker, which queries the chunks that the binlog reader asks for and emits
/// their rows in its own task.
std::unique_ptr<SourceReader> MakeSnapshotWorker(std::shared_ptr<const SourceSpec> spec,
                                                 const ReadContext& context);

}  // namespace inlet::mysql
