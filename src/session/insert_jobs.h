#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "session/session_state.h"

namespace inlet {

/// The INSERTs of an INSERT or a statement set; else none.
std::vector<const sql::Insert*> InsertsOf(const sql::Statement& statement);

/// Whether the statement starts a job that writes: the above, or CREATE TABLE AS.
bool StartsJob(const sql::Statement& statement);

/// The job of these INSERTs, without an id.
Result<JobSpec> PlanJob(const std::vector<const sql::Insert*>& inserts, SessionState& state);

/// Turns the writing statements of one script, in order, into jobs with their ids.
class JobPlanner {
 public:
  /// Creates the table of a CREATE TABLE AS. Nothing if that found its table and has no work.
  Result<std::optional<JobSpec>> Plan(const sql::Statement& statement, SessionState& state);

 private:
  /// How many jobs so far read and write the same, by the id of the first.
  std::map<std::string, int> occurrences_;
};

}  // namespace inlet
