#pragma once

#include <memory>

#include "connectors/jdbc/sink/commit_table.h"
#include "runtime/api/abilities/inspection.h"

namespace inlet::jdbc {

/// Returns the committer, which writes the staged files of a saved checkpoint to the table. For an
/// at-least-once sink it only keeps the totals.
std::unique_ptr<SinkCommitter> MakeJdbcCommitter(std::shared_ptr<const Target> target,
                                                 const Attempt& attempt);

WriteMark MarkOfPosition(const CommitPosition& position);

}  // namespace inlet::jdbc
