#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "base/mutex.h"
#include "inlet/table_environment.h"
#include "runtime/running_job.h"
#include "session/insert_jobs.h"
#include "session/session_state.h"
#include "sql/parser.h"

namespace inlet {

/// Runs statements one at a time, and keeps their jobs.
class Session {
 public:
  explicit Session(SessionState state) : state_(std::move(state)) {}
  /// Waits for the jobs.
  ~Session();

  SessionState& state() { return state_; }

  /// Parses scripts as one, so that a dialect set in the first holds for the next. The session
  /// keeps the variables, for the secrets of tables.
  sql::ParsedScript Parse(const std::vector<SqlScript>& scripts, const ExecutionOptions& options);

  /// Runs one statement outside a script. A DROP runs unless a live job writes to the table. A job
  /// is only started, and the same INSERT inserts again once that has finished.
  Result<TableResult> Execute(const sql::Statement& statement, const std::stop_token& stop);
  /// Plans a statement that starts a job. It fails if it would replace a live job's table.
  Result<std::optional<JobSpec>> PlanJob(const sql::Statement& statement, JobPlanner& planner);
  /// `lease` may be null.
  Result<std::shared_ptr<RunningJob>> StartJob(JobSpec spec, std::unique_ptr<Lease> lease,
                                               const std::stop_token& stop);

  /// Any thread may call this.
  std::vector<std::shared_ptr<RunningJob>> jobs() const;

 private:
  Result<TableResult> Dispatch(const sql::Statement& statement, const std::stop_token& stop);
  Result<TableResult> Insert(const sql::Statement& statement, const std::stop_token& stop);
  Result<TableResult> ListSettings() const;
  Result<TableResult> ListJobs() const;
  Result<TableResult> StopJob(const sql::StopJob& statement) const;

  SessionState state_;
  mutable Mutex jobs_mutex_;
  std::vector<std::shared_ptr<RunningJob>> jobs_ GUARDED_BY(jobs_mutex_);
};

bool IsQuit(const sql::Statement& statement);

/// The text of an EXPLAIN.
Result<std::string> Explain(const sql::Explain& statement, SessionState& state);

}  // namespace inlet
