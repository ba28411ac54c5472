#pragma once

#include <optional>
#include <string>
#include <vector>

#include "session/session_state.h"

namespace inlet {

/// A step of a dry run says what one statement will do.
struct DryRunStep {
  Status error;
  /// The locations of the tables that it drops or empties.
  std::vector<std::string> affected;
  /// The job of an INSERT, with its siblings, or of a SELECT.
  std::optional<JobSpec> job;
};

/// Plays a script over a scratch copy of the session, changing nothing and reading no row.
/// One step for each statement, up to the first error unless `keep_going`.
std::vector<DryRunStep> DryRun(const std::vector<sql::Statement>& statements,
                               const SessionState& session, bool keep_going);

/// `inlet check`: the errors of a dry run, and of finding each job's position and splits.
std::vector<Status> CheckStatements(const std::vector<sql::Statement>& statements,
                                    const SessionState& session);

}  // namespace inlet
