#pragma once

#include <memory>

#include "connectors/mysql/source_spec.h"
#include "runtime/api/source.h"

namespace inlet::mysql {

/// Reads the source's one split: the binlog, with the snapshot's chunks woven into it.
std::unique_ptr<SourceReader> MakeMysqlReader(std::shared_ptr<const SourceSpec> spec,
                                              const ReadContext& context);

}  // namespace inlet::mysql
