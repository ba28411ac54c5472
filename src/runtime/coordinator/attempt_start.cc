#include "runtime/coordinator/attempt_start.h"

#include <utility>

#include "base/log.h"
#include "runtime/progress/handover.h"
#include "runtime/progress/snapshots.h"
#include "runtime/progress/state_matching.h"

namespace inlet {
namespace {

Result<StartDecision> Decide(const JobSpec& job, const Lease* lease) {
  if (job.is_query()) return StartDecision();
  Result<std::vector<Feed>> feeds = SurveyFeeds(job.plan, job.options.job_id);
  if (feeds.ok()) return DecideStart(job, feeds.MoveValueUnsafe());
  // A source that is down must keep no committed row from its table.
  if (Result<StoredJobs> stored = StoredJobs::Read(job); stored.ok() && !job.flags.fresh) {
    const Attempt attempt = StartDecision().MakeAttempt(job, lease->epoch());
    ARROW_UNUSED(FinishLastCommit(job, *stored, attempt, {}));
  }
  return feeds.status();
}

/// Returns the columns that had been added to the sources' tables at the positions to start from.
Result<AddedColumns> FindAddedColumns(const JobSpec& job, const StartDecision& decision) {
  AddedColumns added;
  if (!job.replan) return added;
  JobSpec arranged = job;
  ARROW_RETURN_NOT_OK(arranged.Rearrange({}, decision.readers));
  const std::vector<std::string> keys = arranged.SourceKeys();
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto saved = decision.checkpoint.sources.find(keys[i]);
    const auto* source = FindAbility<SupportsSchemaEvolution>(arranged.plan.sources[i].node.source);
    if (saved == decision.checkpoint.sources.end() || source == nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(AddedColumns more, source->FindAddedColumns(PositionsOf(saved->second)));
    for (auto& [table, columns] : more) {
      if (columns.size() > added[table].size()) added[table] = std::move(columns);
    }
  }
  return added;
}

/// Gives the attempt its readers and columns, and publishes what the last one left unpublished.
Status Recover(StartedAttempt& attempt, const StartDecision& decision) {
  AttemptSpec& spec = attempt.spec;
  spec.readers = decision.readers;
  ARROW_ASSIGN_OR_RAISE(spec.added_columns, FindAddedColumns(attempt.job, decision));
  ARROW_RETURN_NOT_OK(attempt.job.Rearrange(spec.added_columns, spec.readers));
  return FinishLastCommit(attempt.job, *decision.stored, spec.attempt, decision.discarded);
}

// The run that finished the job may have ended before it told the sources.
Status WindUp(StartedAttempt& attempt, Lease* lease, StartDecision decision) {
  ARROW_ASSIGN_OR_RAISE(
      const auto commits,
      CommitProtocol::Open(attempt.job, lease, attempt.spec.attempt, std::move(decision)));
  ARROW_RETURN_NOT_OK(commits->Finish());
  return attempt.sources->NotifyCommitted(attempt.sources->progress());
}

// The resolved positions are saved before anything is read.
Status SaveFirstCheckpoint(StartedAttempt& attempt, Lease* lease, StartDecision decision) {
  const JobSpec& job = attempt.job;
  const bool resumes = !decision.resumed.empty();
  const std::vector<StartDecision::Note> notes = std::move(decision.notes);
  const int64_t last_number = decision.checkpoint.number - 1;
  if (!resumes || decision.checkpoint.time == 0) {
    decision.checkpoint.time = job.host.clock->WallMillis();
  }
  ARROW_ASSIGN_OR_RAISE(
      attempt.commits, CommitProtocol::Open(job, lease, attempt.spec.attempt, std::move(decision)));
  for (const auto& [level, text] : notes) Log(level, fmt::format("job {}: {}", job.name, text));
  if (resumes && last_number >= 0) {
    LogInfo("job {} resumes from checkpoint {}", job.name, last_number);
  } else if (!job.is_query()) {
    LogInfo("job {} started", job.name);
  }
  return Status::OK();
}

}  // namespace

Result<std::unique_ptr<StartedAttempt>> StartAttempt(const JobSpec& job, Lease* lease) {
  auto attempt = std::make_unique<StartedAttempt>(StartedAttempt{.job = job});
  AttemptSpec& spec = attempt->spec;
  ARROW_ASSIGN_OR_RAISE(StartDecision decision, Decide(attempt->job, lease));
  spec.attempt = decision.MakeAttempt(job, lease != nullptr ? lease->epoch() : 0);
  if (!job.is_query()) ARROW_RETURN_NOT_OK(Recover(*attempt, decision));
  attempt->sources = std::make_unique<SourceCoordinator>(attempt->job, spec, decision.checkpoint);
  if (decision.is_finished) {
    ARROW_RETURN_NOT_OK(WindUp(*attempt, lease, std::move(decision)));
    return std::unique_ptr<StartedAttempt>();
  }
  ARROW_RETURN_NOT_OK(attempt->sources->Discover(decision.checkpoint));
  const std::vector<SourcePlan>& sources = attempt->job.plan.sources;
  for (size_t source = 0; source < sources.size(); ++source) {
    if (sources[source].query && attempt->sources->progress().OfPlan(source).Ended()) {
      spec.finished_queries.insert(source);
    }
  }
  if (!job.is_query()) ApplyTags(attempt->job, decision.checkpoint, spec);
  spec.state.ids = decision.state_ids;
  for (size_t index = 0; index < spec.state.ids.size(); ++index) {
    if (spec.state.ids[index].empty()) continue;
    const size_t sink = job.plan.stateful.SinkOf(index);
    spec.state.sinks[sink].directory = decision.state_directories[sink];
  }
  ARROW_RETURN_NOT_OK(SaveFirstCheckpoint(*attempt, lease, std::move(decision)));
  for (auto& [sink, state] : spec.state.sinks) {
    state.restored =
        FindRestoredStates(attempt->commits->checkpoint(), attempt->commits->saved_sink(sink));
  }
  return attempt;
}

}  // namespace inlet
