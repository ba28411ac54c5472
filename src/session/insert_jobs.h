#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "session/session_state.h"

namespace inlet {

/// Returns the INSERTs of an INSERT or a statement set, and none of any other statement.
std::vector<const sql::Insert*> InsertsOf(const sql::Statement& statement);

/// Returns whether the statement starts a job that writes: it has INSERTs, or is a CREATE TABLE AS.
bool StartsJob(const sql::Statement& statement);

/// Plans the job of these INSERTs, without an id.
Result<JobSpec> PlanJob(const std::vector<const sql::Insert*>& inserts, SessionState& state);

/// Returns the name of the statement's script, without its directory.
std::string ScriptFileName(const sql::Statement& statement);

/// Turns the writing statements of one script, in order, into jobs with their ids.
class JobPlanner {
 public:
  /// Plans the statement's job, and first creates the table of a CREATE TABLE AS. Returns nothing
  /// if that found its table and has no work.
  Result<std::optional<JobSpec>> Plan(const sql::Statement& statement, SessionState& state);

 private:
  void NumberQueries(JobPlan& plan);

  const int64_t run_time_ = NowMillis();
  /// How many jobs so far read and write the same, by the id of the first.
  std::map<std::string, int> occurrences_;
  /// How many times so far the same query has read the same source into the same sink.
  std::map<std::vector<std::string>, int> repeats_;
};

}  // namespace inlet
