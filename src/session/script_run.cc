#include "session/script_run.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/log.h"
#include "base/sleep.h"
#include "runtime/checkpoint/job_record.h"
#include "runtime/progress/forget.h"
#include "runtime/progress/start_decision.h"
#include "runtime/status/script_jobs.h"
#include "runtime/status/status_file.h"
#include "session/dry_run.h"
#include "session/insert_jobs.h"
#include "statements/statements.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;

bool WritesTo(const JobSpec& job, const std::vector<std::string>& locations) {
  return std::ranges::any_of(job.tables(), [&](const SinkPlan& table) {
    return std::ranges::count(locations, table.sink->traits().location) > 0;
  });
}

class ScriptRun {
 public:
  ScriptRun(Session& session, const std::vector<sql::Statement>& statements,
            const ResultHandler& on_rows, const std::stop_token& stop)
      : session_(session),
        statements_(statements),
        on_rows_(on_rows),
        on_stop_(stop, [this] { stop_.request_stop(); }) {}

  Status Run() {
    ARROW_RETURN_NOT_OK(Prepare());
    Status outcome = RunInOrder();
    // One failure ends the script, so that whatever supervises it sees that.
    while (outcome.ok() && !AllEnded() && !stop_.stop_requested()) WaitBriefly();
    for (const auto& job : jobs_) job->RequestStop();
    for (const auto& job : jobs_) {
      const Status ended = job->Wait();
      if (!outcome.ok() && !ended.ok() && ended.message() != outcome.message()) {
        Log(LogLevel::kError, ended.message());
      }
      outcome &= ended;
    }
    ARROW_RETURN_NOT_OK(outcome);
    return RetireIfAllFinished();
  }

 private:
  /// What was settled for a job before the first statement.
  struct Claim {
    size_t step = 0;
    /// Null once it is handed to the job, or given up for a DROP.
    std::unique_ptr<Lease> lease;
    /// The identities of the sinks in which it resumes.
    std::set<std::string> resumed;
    bool has_new_loads = true;
  };

  Status Prepare() {
    const ScopedLogSilence silence;  // The statements speak when they run.
    steps_ = DryRun(statements_, session_.state(), /*keep_going=*/false);
    if (!steps_.empty()) ARROW_RETURN_NOT_OK(steps_.back().error);
    std::set<std::string> job_ids;
    for (const DryRunStep& step : steps_) {
      if (step.job && !step.job->is_query()) job_ids.insert(step.job->id);
    }
    if (job_ids.empty()) return Status::OK();
    const SessionState& state = session_.state();
    RememberJobsOfScript(*state.catalogs.storage(), state.home,
                         statements_.back().span.script->name, job_ids);
    return Status::OK();
  }

  Status ClaimJobs() {
    for (size_t i = 0; i < steps_.size(); ++i) {
      const std::optional<JobSpec>& job = steps_[i].job;
      if (!job || job->is_query()) continue;
      // A table that is not there has no job yet, and only its catalog may create its directory.
      const std::string location = LocationOfJobDirectory(job->Directory());
      ARROW_ASSIGN_OR_RAISE(const auto found, job->host.storage->Stat(location));
      Claim& claim = claims_[job->id] = {.step = i};
      if (found) {
        ARROW_ASSIGN_OR_RAISE(claim.lease, AcquireLease(*job, stop_.get_token()));
      }
    }
    // A job that is alone in its script decides as it starts, which is soon enough.
    const auto drops = [](const DryRunStep& step) { return !step.affected.empty(); };
    if (claims_.size() < 2 && std::ranges::none_of(steps_, drops)) return Status::OK();
    std::vector<Status> stops;
    for (auto& [id, claim] : claims_) {
      const JobSpec& job = *steps_[claim.step].job;
      if (job.flags.fresh) continue;
      Result<StartDecision> decision = DecideStart(job);
      if (IsTransient(decision.status())) return decision.status();
      if (decision.ok()) {
        claim.resumed = std::move(decision->resumed);
        claim.has_new_loads = decision->claims_loads;
      } else {
        stops.push_back(decision.status());
      }
    }
    return JoinStops(stops);
  }

  Status RunInOrder() {
    const Status claimed = ClaimJobs();
    for (const DryRunStep& step : steps_) {
      if (step.job) RecordFailedStart(*step.job, claimed);
    }
    ARROW_RETURN_NOT_OK(claimed);
    for (size_t i = 0; i < statements_.size(); ++i) {
      if (stop_.stop_requested()) return Interrupted();
      ARROW_RETURN_NOT_OK(RunStep(i));
    }
    ran_to_end_ = true;
    return Status::OK();
  }

  Status RunStep(size_t index) {
    sql::Statement statement = statements_[index];
    if (const JobSpec* job = FindResumingWriter(index)) {
      LogNotice("{}: not dropping what job {} has written, since it resumes; --fresh starts over",
                statement.span.ToString(), job->name);
      auto* replace = std::get_if<sql::CreateTable>(&statement.node);
      if (statement.As<sql::Drop>() != nullptr) {
        spared_.insert(steps_[index].affected.begin(), steps_[index].affected.end());
      }
      if (replace == nullptr) return ForgetCreation(statement);
      replace->replace = replace->or_create = false;
    } else {
      for (auto& [id, claim] : claims_) {
        if (WritesTo(*steps_[claim.step].job, steps_[index].affected)) claim.lease.reset();
      }
    }
    ARROW_RETURN_NOT_OK(ReviseIfSpared(statement));
    if (StartsJob(statement)) return RunJob(statement, steps_[index]);
    ARROW_ASSIGN_OR_RAISE(TableResult result, session_.Execute(statement, stop_.get_token()));
    return result.has_rows() ? on_rows_(result) : Status::OK();
  }

  /// A job from this step on that resumes, and that writes to a table which the step drops.
  const JobSpec* FindResumingWriter(size_t index) const {
    for (const auto& [id, claim] : claims_) {
      for (const std::string& location : steps_[index].affected) {
        if (claim.step >= index && claim.resumed.contains(location))
          return &*steps_[claim.step].job;
      }
    }
    return nullptr;
  }

  // After a skipped DROP, the CREATE that follows must not count as the second in this run.
  Status ForgetCreation(const sql::Statement& statement) {
    const auto* drop = statement.As<sql::Drop>();
    if (drop == nullptr) return Status::OK();
    std::vector<std::string> parts = drop->name.parts;
    if (drop->kind == sql::ObjectKind::kDatabase) parts.emplace_back();
    CatalogManager& catalogs = session_.state().catalogs;
    ARROW_ASSIGN_OR_RAISE(const QualifiedName name, catalogs.Qualify(parts));
    catalogs.ForgetCreated(name);
    return Status::OK();
  }

  // The script meant to make a spared table anew, so IF NOT EXISTS must not hide an edit to it.
  Status ReviseIfSpared(sql::Statement& statement) {
    auto* create = std::get_if<sql::CreateTable>(&statement.node);
    if (create == nullptr || spared_.empty()) return Status::OK();
    PlanContext context = session_.state().Context();
    ARROW_ASSIGN_OR_RAISE(const auto locations,
                          AffectedLocations({.node = sql::Drop{.name = create->name}}, context));
    if (!locations.empty() && spared_.erase(locations[0]) > 0) create->if_not_exists = false;
    return Status::OK();
  }

  // Under --catch-up a job ends before the next starts, which may be from the same consumer group.
  bool HasLaterNewReader(const JobSpec& job, size_t step) const {
    const auto identity = [](const SourcePlan& source) { return source.traits().identity; };
    return !job.plan.bounded() && std::ranges::any_of(claims_, [&](const auto& entry) {
      const Claim& claim = entry.second;
      const std::vector<SourcePlan>& later = steps_[claim.step].job->plan.sources;
      return claim.step > step && claim.has_new_loads &&
             std::ranges::find_first_of(later, job.plan.sources, {}, identity, identity) !=
                 later.end();
    });
  }

  Status RunJob(const sql::Statement& statement, const DryRunStep& step) {
    ARROW_ASSIGN_OR_RAISE(std::optional<JobSpec> spec,
                          Locate(session_.PlanJob(statement, planner_), statement.span));
    if (!spec) return Status::OK();
    if (step.job) {
      spec->script.siblings = step.job->script.siblings;
      spec->script.streams = step.job->script.streams;
    }
    spec->script.withholds_offsets =
        spec->flags.catch_up && HasLaterNewReader(*spec, &step - steps_.data());
    const bool bounded = spec->plan.bounded();
    const bool ends = bounded || spec->flags.catch_up;
    const auto claim = claims_.find(spec->id);
    auto lease = claim != claims_.end() ? std::move(claim->second.lease) : nullptr;
    // This job may take loads over from a later one of the script, and then needs its lease.
    for (auto& [id, later] : claims_) {
      if (spec->script.siblings.contains(id)) later.lease.reset();
    }
    ARROW_ASSIGN_OR_RAISE(const auto job,
                          session_.StartJob(std::move(*spec), std::move(lease), stop_.get_token()));
    jobs_.push_back(job);
    if (!ends) return Status::OK();

    while (!job->WaitFor(50ms) && !stop_.stop_requested()) NoticeFailures();
    job->RequestStop();
    ARROW_RETURN_NOT_OK(job->Wait());
    return bounded && job->status().state != JobState::kFinished ? Interrupted() : Status::OK();
  }

  Status Interrupted() {
    for (const auto& job : jobs_) {
      if (job->WaitFor(0ms)) ARROW_RETURN_NOT_OK(job->Wait());
    }
    // To stop a script that streams is its usual end.
    const auto streams = [](const DryRunStep& step) {
      return step.job && !step.job->plan.bounded();
    };
    if (std::ranges::any_of(steps_, streams)) return Status::OK();
    return Status::Cancelled("interrupted before the script's end; run it again to go on");
  }

  void NoticeFailures() {
    for (const auto& job : jobs_) {
      if (job->WaitFor(0ms) && !job->Wait().ok()) stop_.request_stop();
    }
  }

  bool AllEnded() const {
    return std::ranges::all_of(jobs_, [](const auto& job) { return job->WaitFor(0ms); });
  }

  void WaitBriefly() {
    SleepFor(100ms, stop_.get_token());
    NoticeFailures();
  }

  Status RetireIfAllFinished() const {
    const auto finished = [](const auto& job) {
      return job->status().state == JobState::kFinished;
    };
    if (!ran_to_end_ || !std::ranges::all_of(jobs_, finished)) return Status::OK();
    for (const auto& job : jobs_) ARROW_RETURN_NOT_OK(RetireJob(job->spec()));
    return Status::OK();
  }

  Session& session_;
  const std::vector<sql::Statement>& statements_;
  const ResultHandler& on_rows_;
  /// Requested from outside, or when a job fails.
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_stop_;

  std::vector<DryRunStep> steps_;
  /// By job id.
  std::map<std::string, Claim> claims_;
  /// The locations of the tables whose DROP was skipped, until their CREATE.
  std::set<std::string> spared_;
  JobPlanner planner_;
  std::vector<std::shared_ptr<RunningJob>> jobs_;
  bool ran_to_end_ = false;
};

}  // namespace

Status RunStatements(Session& session, const std::vector<sql::Statement>& statements,
                     const ResultHandler& on_rows, const std::stop_token& stop) {
  return ScriptRun(session, statements, on_rows, stop).Run();
}

}  // namespace inlet
