#pragma once

#include <vector>

#include "session/session.h"

namespace inlet {

/// Runs a script so that it can be run again after a crash or an edit. It is planned whole, and
/// its jobs' leases are taken, before anything changes. Then a DROP of a table whose job resumes
/// is skipped, and so is a bounded INSERT that finished in a run that did not.
Status RunStatements(Session& session, const std::vector<sql::Statement>& statements,
                     const ResultHandler& on_rows, const std::stop_token& stop);

}  // namespace inlet
