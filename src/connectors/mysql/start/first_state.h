#pragma once

#include <vector>

#include "connectors/mysql/source_state.h"
#include "mysql/client/server.h"

namespace inlet::mysql {

/// Returns the state of a job without a checkpoint, by its startup mode.
Result<SourceState> MakeFirstState(Server& server, const SourceSpec& spec,
                                   const std::vector<TableId>& tables);

/// Returns the state in which a resnapshot begins: at the head of the binlog, with every table to
/// read.
Result<SourceState> MakeResnapshotState(Server& server, const SourceSpec& spec,
                                        const std::vector<TableId>& tables, const SourceState& old);

/// Adds tables to a state that is under way, with their snapshots to be taken from its position.
Status AddToState(Server& server, const SourceSpec& spec, const std::vector<TableId>& tables,
                  SourceState& state);

}  // namespace inlet::mysql
