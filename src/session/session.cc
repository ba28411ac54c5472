#include "session/session.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/log.h"
#include "base/secrets.h"
#include "base/text.h"
#include "runtime/progress/forget.h"
#include "session/insert_jobs.h"
#include "session/results/query.h"
#include "session/settings.h"
#include "statements/statements.h"

namespace inlet {
namespace {

Result<TableResult> ToTableResult(Result<StatementResult> answer) {
  ARROW_ASSIGN_OR_RAISE(StatementResult result, std::move(answer));
  if (result.columns.empty()) return TableResult();
  auto next = [batch = std::move(result.rows)]() mutable -> Result<BatchPtr> {
    return std::exchange(batch, nullptr);
  };
  return TableResult(std::make_shared<ResultRows>(
      ResultRows{.columns = std::move(result.columns), .next = std::move(next)}));
}

sql::Dialect DialectAfter(const sql::Statement& statement, const sql::ParseOptions& options) {
  if (const auto* set = statement.As<sql::Set>(); set != nullptr && set->key == kSqlDialect.name) {
    return DialectOf({{set->key, set->value}}).ValueOr(options.dialect);
  }
  const auto* reset = statement.As<sql::Reset>();
  const bool resets = reset != nullptr && (reset->key.empty() || reset->key == kSqlDialect.name);
  return resets ? options.reset_dialect : options.dialect;
}

Result<std::vector<AffectedTable>> OpenAffectedTables(const sql::Statement& statement,
                                                      SessionState& state) {
  PlanContext context = state.Context();
  ARROW_ASSIGN_OR_RAISE(const auto locations, AffectedLocations(statement, context));
  std::vector<AffectedTable> tables;
  for (const std::string& location : locations) {
    ARROW_ASSIGN_OR_RAISE(auto table, AffectedTable::Open(*context.storage, state.home, location));
    tables.push_back(std::move(table));
  }
  return tables;
}

// A table that is renamed takes its progress along.
Status ForgetProgress(const std::vector<AffectedTable>& tables, const sql::Statement& statement) {
  if (statement.As<sql::AlterTable>() != nullptr) return Status::OK();
  for (const AffectedTable& table : tables) {
    ARROW_RETURN_NOT_OK(table.Forget(/*emptied=*/statement.As<sql::Truncate>() != nullptr));
  }
  return Status::OK();
}

}  // namespace

Session::~Session() {
  for (const auto& job : jobs()) {
    if (job->was_awaited()) continue;
    const Status outcome = job->Wait();
    if (!outcome.ok()) Log(LogLevel::kError, outcome.message());
  }
}

std::vector<std::shared_ptr<RunningJob>> Session::jobs() const {
  const MutexLock lock(jobs_mutex_);
  return jobs_;
}

sql::ParsedScript Session::Parse(const std::vector<SqlScript>& scripts,
                                 const ExecutionOptions& options) {
  state_.catalogs.secrets().Give(options.variables);
  // Settings are checked when they are set.
  sql::ParseOptions parse{*DialectOf(state_.settings), *DialectOf(state_.initial_settings),
                          options.variables, /*requires_variables=*/true};
  sql::ParsedScript all;
  for (const SqlScript& script : scripts) {
    sql::ParsedScript one = sql::ParseScriptWithErrors(
        std::make_shared<const Script>(Script{script.name, script.text}), parse);
    for (sql::Statement& statement : one.statements) {
      parse.dialect = DialectAfter(statement, parse);
      statement.variables = options.variables;
      all.statements.push_back(std::move(statement));
    }
    all.errors.insert(all.errors.end(), one.errors.begin(), one.errors.end());
  }
  return all;
}

Result<TableResult> Session::Execute(const sql::Statement& statement, const std::stop_token& stop) {
  return Locate(Dispatch(statement, stop), statement.span);
}

Result<TableResult> Session::Dispatch(const sql::Statement& statement,
                                      const std::stop_token& stop) {
  if (StartsJob(statement)) return Insert(statement, stop);
  if (const auto* query = statement.As<sql::QueryStatement>()) {
    ARROW_ASSIGN_OR_RAISE(auto rows, StartQuery(*query->query, state_, stop));
    return TableResult(std::move(rows));
  }
  if (const auto* explain = statement.As<sql::Explain>()) {
    ARROW_ASSIGN_OR_RAISE(const std::string text, Explain(*explain, state_));
    return ToTableResult(TextResult({"result"}, {{std::string(Trim(text))}}));
  }
  if (const auto* set = statement.As<sql::Set>()) {
    if (set->key.empty()) return ListSettings();
    ARROW_RETURN_NOT_OK(state_.Set(*set));
    return TableResult();
  }
  if (const auto* reset = statement.As<sql::Reset>()) {
    state_.Reset(*reset);
    return TableResult();
  }
  if (const auto* stop_job = statement.As<sql::StopJob>()) return StopJob(*stop_job);
  if (statement.As<sql::ShowJobs>() != nullptr) return ListJobs();
  if (statement.As<sql::ShellCommand>() != nullptr) return TableResult();
  if (const auto* jar = statement.As<sql::Jar>()) {
    LogNotice("without effect in Inlet, whose connectors are built in: the jar {}", jar->path);
    return TableResult();
  }

  ARROW_ASSIGN_OR_RAISE(const auto affected, OpenAffectedTables(statement, state_));
  PlanContext context = state_.Context();
  ARROW_ASSIGN_OR_RAISE(StatementResult result, RunCatalogStatement(statement, context));
  ARROW_RETURN_NOT_OK(ForgetProgress(affected, statement));
  return ToTableResult(std::move(result));
}

Result<std::optional<JobSpec>> Session::PlanJob(const sql::Statement& statement,
                                                JobPlanner& planner) {
  ARROW_ASSIGN_OR_RAISE(const auto affected, OpenAffectedTables(statement, state_));
  ARROW_ASSIGN_OR_RAISE(std::optional<JobSpec> spec, planner.Plan(statement, state_));
  ARROW_RETURN_NOT_OK(ForgetProgress(affected, statement));
  return spec;
}

Result<TableResult> Session::Insert(const sql::Statement& statement, const std::stop_token& stop) {
  JobPlanner planner;
  ARROW_ASSIGN_OR_RAISE(std::optional<JobSpec> spec, PlanJob(statement, planner));
  if (!spec) return TableResult();
  spec->script.is_absent = true;
  ARROW_ASSIGN_OR_RAISE(auto job, StartJob(std::move(*spec), nullptr, stop));
  ARROW_ASSIGN_OR_RAISE(const bool wait, state_.settings.Get(kDmlSync));
  if (wait) {
    const std::stop_callback on_stop(stop, [&] { job->RequestStop(); });
    ARROW_RETURN_NOT_OK(job->Wait());
  }
  return TableResult(JobClient(std::move(job)));
}

Result<std::shared_ptr<RunningJob>> Session::StartJob(JobSpec spec, std::unique_ptr<Lease> lease,
                                                      const std::stop_token& stop) {
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<RunningJob> job,
                        RunningJob::Start(std::move(spec), std::move(lease), stop));
  const MutexLock lock(jobs_mutex_);
  jobs_.push_back(job);
  return job;
}

Result<TableResult> Session::ListSettings() const {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [key, entry] : state_.settings.entries()) {
    rows.push_back({MaskScript(key), MaskOptionValue(key, entry.value)});
  }
  return ToTableResult(TextResult({"key", "value"}, rows));
}

Result<TableResult> Session::ListJobs() const {
  std::vector<std::vector<std::string>> rows;
  for (const auto& job : jobs()) {
    const JobStatus status = job->status();
    rows.push_back({status.id, status.name, ToUpper(ToString(status.state)),
                    std::to_string(status.rows_read), status.problem});
  }
  return ToTableResult(TextResult({"job id", "job name", "status", "rows read", "problem"}, rows));
}

Result<TableResult> Session::StopJob(const sql::StopJob& statement) const {
  if (statement.with_drain) {
    return Error("WITH DRAIN is not supported; MSCK REPAIR TABLE registers waiting partitions");
  }
  std::vector<std::string> ids;
  const std::vector<std::shared_ptr<RunningJob>> all = jobs();
  // A job that was started again has the id of its earlier runs.
  for (const auto& job : all | std::views::reverse) {
    if (ids.emplace_back(job->status().id) != statement.id) continue;
    ARROW_RETURN_NOT_OK(JobClient(job).Stop());
    return TableResult();
  }
  return Error("this session has no job '{}'; SHOW JOBS lists them{}", Excerpt(statement.id),
               DidYouMean(statement.id, ids));
}

bool IsQuit(const sql::Statement& statement) {
  const auto* command = statement.As<sql::ShellCommand>();
  return command != nullptr && command->kind == sql::ShellCommand::Kind::kQuit;
}

Result<std::string> Explain(const sql::Explain& statement, SessionState& state) {
  PlanContext context = state.Context();
  const bool with_modes = std::ranges::count(statement.details, "CHANGELOG_MODE") > 0;
  if (const auto* query = statement.statement->As<sql::QueryStatement>()) {
    return ExplainQuery(*query->query, context, with_modes);
  }
  return ExplainInserts(InsertsOf(*statement.statement), context, with_modes);
}

}  // namespace inlet
