#pragma once

#include <memory>

#include "connectors/mysql/source_spec.h"
#include "runtime/api/source.h"

namespace inlet::mysql {

/// Checks the server, and gives the source's one split: at the startup position, or moved to a new
/// snapshot if the binlog has a gap and the options allow that.
std::unique_ptr<SplitEnumerator> MakeMysqlEnumerator(std::shared_ptr<const SourceSpec> spec);

}  // namespace inlet::mysql
