// These checks of the server run before any row is read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/source_state.h"
#include "mysql/client/server.h"

namespace inlet::mysql {

/// Returns the tables that the source reads. Fails with one message that lists every missing
/// privilege and wrong setting, each with its fix. A job that resumes may have no table left.
Result<std::vector<TableId>> CheckServer(Server& server, const SourceSpec& spec, bool is_new_job);

/// Returns why the server cannot give every change after the state's position, if that is so for
/// good. A replica that has yet to reach it is a transient error.
Result<std::optional<std::string>> FindGap(Server& server, const SourceState& state);

/// Returns the error that stops a job at a gap.
Status GapError(const std::string& cause);

}  // namespace inlet::mysql
