#pragma once

#include "connectors/jdbc/database/server.h"

namespace inlet::jdbc {

/// Applies the URL's parameters as pgJDBC does, and refuses those that it cannot apply.
Result<std::shared_ptr<const Server>> MakePostgresServer(const ServerSettings& settings);

}  // namespace inlet::jdbc
