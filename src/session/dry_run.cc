#include "session/dry_run.h"

#include <map>
#include <set>

#include "base/log.h"
#include "runtime/attempt_spec.h"
#include "runtime/progress/start_decision.h"
#include "session/insert_jobs.h"
#include "session/session.h"
#include "statements/statements.h"

namespace inlet {
namespace {

Status DryRunStatement(const sql::Statement& statement, SessionState& state, JobPlanner& planner,
                       DryRunStep& step) {
  if (const auto* set = statement.As<sql::Set>()) {
    return set->key.empty() ? Status::OK() : state.Set(*set);
  }
  if (const auto* reset = statement.As<sql::Reset>()) {
    state.Reset(*reset);
    return Status::OK();
  }
  if (const auto* explain = statement.As<sql::Explain>()) return Explain(*explain, state).status();
  PlanContext context = state.Context();
  if (const auto* query = statement.As<sql::QueryStatement>()) {
    ARROW_ASSIGN_OR_RAISE(QueryPlan plan, PlanQuery(*query->query, context));
    ARROW_ASSIGN_OR_RAISE(step.job, state.MakeSpec(std::move(plan.job)));
    return Status::OK();
  }
  if (statement.As<sql::ShowJobs>() != nullptr || statement.As<sql::StopJob>() != nullptr ||
      statement.As<sql::Jar>() != nullptr || statement.As<sql::ShellCommand>() != nullptr) {
    return Status::OK();
  }
  ARROW_ASSIGN_OR_RAISE(step.affected, AffectedLocations(statement, context));
  if (!StartsJob(statement)) return RunCatalogStatement(statement, context).status();
  ARROW_ASSIGN_OR_RAISE(step.job, planner.Plan(statement, state));
  return Status::OK();
}

bool SharesSink(const JobPlan& plan, const JobPlan& other) {
  const auto identity = [](const SinkPlan& sink) { return sink.sink->traits().identity; };
  return std::ranges::find_first_of(plan.sinks, other.sinks, {}, identity, identity) !=
         plan.sinks.end();
}

Status TryLookup(const Lookup& lookup, const std::set<std::string>& written) {
  if (const auto* keyed = std::get_if<KeyedLookup>(&lookup))
    return keyed->source->MakeReader().status();
  const Source& source = *std::get<ReloadedLookup>(lookup).source;
  if (written.contains(source.traits().identity)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto enumerator, source.MakeEnumerator({}));
  return enumerator->Discover({}, /*from_start=*/true).status();
}

// `written` has the identities of the sinks before this job, which may not exist yet.
std::vector<Status> TryConnections(JobSpec spec, const std::set<std::string>& written) {
  // With --fresh, what counts is the table as the script's DROPs will leave it.
  spec.flags.append = spec.flags.append || spec.flags.fresh;
  Result<StartDecision> decision = DecideStart(spec);
  if (!decision.ok()) return {decision.status()};
  for (const auto& [level, text] : decision->notes) {
    Log(level, fmt::format("job {}: {}", spec.name, text));
  }
  const Status arranged = spec.is_query() ? Status::OK() : spec.Rearrange({}, decision->readers);
  if (!arranged.ok()) return {arranged};
  std::vector<Status> errors;
  const TaskSpec tasks = MakeTaskSpec(spec, {});
  const std::vector<std::string> keys = spec.SourceKeys();
  for (size_t i = 0; i < keys.size(); ++i) {
    const SourcePlan& source = spec.plan.sources[i];
    if (source.query || written.contains(source.traits().identity)) continue;
    const bool from_start = !decision->checkpoint.sources.contains(keys[i]);
    const std::vector<Split> known = PositionsOf(decision->checkpoint.sources[keys[i]]);
    const auto enumerator =
        source.node.source->MakeEnumerator(tasks.MakeReadContext(source.node, 0));
    const Status found =
        enumerator.ok() ? (*enumerator)->Discover(known, from_start).status() : enumerator.status();
    if (!found.ok()) errors.push_back(found);
  }
  for (const OperatorNode& node : spec.plan.stateful.operators) {
    const Status found = node.lookup ? TryLookup(*node.lookup, written) : Status::OK();
    if (!found.ok()) errors.push_back(found);
  }
  return errors;
}

}  // namespace

std::vector<DryRunStep> DryRun(const std::vector<sql::Statement>& statements,
                               const SessionState& session, bool keep_going) {
  SessionState state = session.MakeScratch();
  JobPlanner planner;
  std::vector<DryRunStep> steps;
  std::map<std::string, JobPlan> jobs;
  for (const sql::Statement& statement : statements) {
    DryRunStep& step = steps.emplace_back();
    step.error = Locate(DryRunStatement(statement, state, planner, step), statement.span);
    if (step.job && !step.job->is_query()) jobs.emplace(step.job->id, step.job->plan);
    if (!step.error.ok() && !keep_going) break;
  }
  for (DryRunStep& step : steps) {
    if (!step.job) continue;
    for (const auto& [id, plan] : jobs) {
      step.job->script.streams = step.job->script.streams || !plan.bounded();
      if (SharesSink(plan, step.job->plan)) step.job->script.siblings.emplace(id, plan);
    }
  }
  return steps;
}

std::vector<Status> CheckStatements(const std::vector<sql::Statement>& statements,
                                    const SessionState& session) {
  const std::vector<DryRunStep> steps = DryRun(statements, session, /*keep_going=*/true);
  std::vector<Status> errors;
  std::set<std::string> written;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].error.ok()) errors.push_back(steps[i].error);
    if (!steps[i].job) continue;
    for (const Status& error : TryConnections(*steps[i].job, written)) {
      errors.push_back(Locate(error, statements[i].span));
    }
    for (const SinkPlan& sink : steps[i].job->plan.sinks) {
      written.insert(sink.sink->traits().identity);
    }
  }
  return errors;
}

}  // namespace inlet
