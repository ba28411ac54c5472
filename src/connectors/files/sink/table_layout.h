#pragma once

#include "connectors/files/sink/commit_state.h"
#include "connectors/files/sink/sink_config.h"

namespace inlet::files {

/// Fails if a filesystem table's directory holds files of other partition keys or another format
/// than the table declares. No catalog need know such a table, so a few of its files are asked.
Status CheckStoredLayout(const SinkConfig& config);

/// Checks the files that a saved state has still to publish, as CheckStoredLayout does the table's.
Status CheckStagedLayout(const FileTable& table, const CommitState& state);

}  // namespace inlet::files
