#include "runtime/checkpoint/commit_protocol.h"

#include <algorithm>

#include "base/crash_point.h"
#include "runtime/api/abilities/background_work.h"
#include "runtime/api/abilities/barrier_metadata.h"
#include "runtime/api/abilities/status_report.h"
#include "runtime/checkpoint/job_record.h"
#include "runtime/checkpoint/state_upkeep.h"
#include "runtime/progress/forget.h"
#include "runtime/progress/handover.h"
#include "runtime/progress/snapshots.h"

namespace inlet {
namespace {

bool HasDueSweep(const JobSpec& spec, const Checkpoint& checkpoint) {
  return std::ranges::any_of(FindDueSweeps(spec, checkpoint),
                             [](auto& due) { return !due.empty(); });
}

bool HasWorkInBackground(const SinkCommitter* committer, const Json& state) {
  const auto* background = FindAbility<SupportsBackgroundWork>(committer);
  return background != nullptr && background->HasBackgroundWork(state);
}

}  // namespace

CommitProtocol::CommitProtocol(const JobSpec& spec, Lease* lease,
                               const std::string& checkpoint_directory)
    : spec_(spec), lease_(lease), checkpoints_(spec, checkpoint_directory) {}

Result<std::unique_ptr<CommitProtocol>> CommitProtocol::Open(const JobSpec& spec, Lease* lease,
                                                             const Attempt& attempt,
                                                             StartDecision decision) {
  std::unique_ptr<CommitProtocol> self(
      new CommitProtocol(spec, lease, decision.checkpoint_directory));
  Checkpoint& first = decision.checkpoint;
  if (first.series == 0) first.series = first.time;
  first.epoch = attempt.epoch;
  first.statement_digest = spec.statement_digest;
  for (const std::string& key : spec.SinkKeys()) {
    self->sinks_.push_back({.key = key});
    first.sinks.try_emplace(key);
  }
  for (size_t i = 0; i < decision.state_directories.size(); ++i) {
    self->sinks_[i].state_folder = StateFolderOf(*spec.host.storage, decision.state_directories[i]);
  }
  ARROW_RETURN_NOT_OK(self->TakeOver(attempt, decision));
  return self;
}

Status CommitProtocol::TakeOver(const Attempt& attempt, StartDecision& decision) {
  std::vector<Handover> handovers;
  for (const Predecessor& predecessor : decision.predecessors) {
    ARROW_ASSIGN_OR_RAISE(auto handover, Handover::Begin(spec_, attempt, predecessor, decision));
    if (handover) handovers.push_back(std::move(*handover));
  }
  for (size_t i = 0; i < sinks_.size(); ++i) {
    Attempt own = attempt;
    own.job_id = spec_.IdForSink(i);
    ARROW_ASSIGN_OR_RAISE(sinks_[i].committer,
                          spec_.plan.sinks[i].sink->MakeCommitter(spec_.ContextForCommitter(own)));
  }
  ARROW_RETURN_NOT_OK(AdoptStates(attempt, decision));
  ARROW_RETURN_NOT_OK(Save(decision.checkpoint));
  if (lease_ == nullptr) return Status::OK();
  CrashPoint("start.saved");
  ARROW_RETURN_NOT_OK(WriteJobRecords(spec_, decision.checkpoint_directory));
  for (const auto& [job, sink] : decision.forgotten) {
    if (job != spec_.id)
      ARROW_RETURN_NOT_OK(ForgetInHome(*spec_.host.storage, spec_.host.home, job, sink));
  }
  for (Handover& handover : handovers) ARROW_RETURN_NOT_OK(handover.Finish());
  // A cluster cannot keep the home's copy up to date.
  if (spec_.host.delegate) {
    ARROW_RETURN_NOT_OK(
        CheckpointStore(*spec_.host.storage, HomeJobDirectory(spec_.host.home, spec_.id)).Clear());
  }
  if (decision.claims_loads) {
    const Status verdict = YieldToRivals(spec_, decision.feeds, decision.checkpoint);
    if (verdict.IsAlreadyExists()) {
      ++decision.checkpoint.number;
      ARROW_RETURN_NOT_OK(Save(decision.checkpoint));
    }
    ARROW_RETURN_NOT_OK(verdict);
  }
  ARROW_RETURN_NOT_OK(Publish());
  CrashPoint("start.published");
  for (const SinkSlot& sink : sinks_) {
    if (!sink.committer) continue;
    ARROW_RETURN_NOT_OK(sink.committer->Recover(checkpoint_.sinks[sink.key].state));
  }
  for (const SinkSlot& sink : sinks_) {
    if (!sink.state_folder) continue;
    ARROW_RETURN_NOT_OK(DeleteOrphanFiles(*sink.state_folder, checkpoint_.states, attempt.epoch));
  }
  CrashPoint("start.recovered");
  return Status::OK();
}

Status CommitProtocol::AdoptStates(const Attempt& attempt, StartDecision& decision) const {
  Checkpoint& first = decision.checkpoint;
  for (const SinkSlot& sink : sinks_) {
    for (const Load& load : first.sinks.at(sink.key).loads) {
      const auto origin = decision.state_origins.extract(load.saved_state);
      if (!origin) continue;
      ARROW_RETURN_NOT_OK(CopyState(
          first.states.at(origin.key()), StateFolderOf(*spec_.host.storage, origin.mapped()),
          sink.state_folder.value(), StateFilePrefix(attempt) + "-" + origin.key()));
    }
  }
  return Status::OK();
}

Status CommitProtocol::DeleteReplacedStates(const std::vector<SavedStates>& before) const {
  CrashPoint("state.replaced");
  for (size_t i = 0; i < sinks_.size(); ++i) {
    if (!sinks_[i].state_folder) continue;
    ARROW_RETURN_NOT_OK(DeleteReplacedFiles(*sinks_[i].state_folder, before[i],
                                            checkpoint_.StatesOf(saved_sink(i))));
  }
  return Status::OK();
}

Result<std::vector<Json>> CommitProtocol::MakeBarrierMetadata() {
  std::vector<Json> metadata(sinks_.size());
  for (size_t i = 0; i < sinks_.size(); ++i) {
    auto* committer = FindAbility<SupportsBarrierMetadata>(sinks_[i].committer);
    if (committer == nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(metadata[i], committer->MakeBarrierMetadata(saved_sink(i).state));
  }
  return metadata;
}

Result<bool> CommitProtocol::Commit(const BarrierReports& barrier) {
  Checkpoint next = checkpoint_;
  next.finished = barrier.finished;
  std::vector<SinkCommit> commits;
  const std::vector<std::string> keys = spec_.SourceKeys();
  for (size_t i = 0; i < keys.size(); ++i) next.sources[keys[i]] = barrier.splits[i];
  for (size_t i = 0; i < sinks_.size(); ++i) {
    SavedSink& saved = next.sinks[sinks_[i].key];
    const CommitContext& context = barrier.contexts[i];
    next.time = context.now_millis;
    saved.watermark = context.watermark.millis;
    saved.has_rows = saved.has_rows || !barrier.flushed[i].empty();
    if (!barrier.sweeps.empty() && !barrier.sweeps[i].empty()) EndSweeps(saved);
    SinkCommitter* committer = sinks_[i].committer.get();
    if (committer == nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(saved.state,
                          committer->Prepare(saved.state, barrier.flushed[i], context));
    // A run that is interrupted now must go on with that work.
    if (HasWorkInBackground(committer, saved.state)) next.finished = false;
    const auto* marks = FindAbility<SupportsWriteMarks>(committer);
    if (marks != nullptr && (!barrier.flushed[i].empty() || committer->HasWork(saved.state))) {
      saved.mark.Raise(marks->MarkOf(saved.state));
    }
    if (!committer->HasWork(saved.state)) continue;
    saved.published = false;
    const SinkStatus totals = committer->Describe(saved.state, context);
    SinkCommit& commit = commits.emplace_back(committer->DescribeCommit(saved.state));
    commit.table = spec_.plan.sinks[i].table;
    commit.rows = totals.rows - Describe(i, context).rows;
    commit.file_count = std::ssize(commit.files);
    for (const CommittedFile& file : commit.files) commit.bytes += file.bytes;
  }
  std::map<std::string, SavedState> states;
  for (const auto& [sink, state] : barrier.states) states[sinks_[sink].key] = state;
  ReplaceRunningStates(std::move(states), next);
  if (HasDueSweep(spec_, next)) next.finished = false;
  if (next.IsPublished() && next.SameProgress(checkpoint_)) return false;

  // Only its mark tells a table whose copy was never saved from one that was restored.
  if (next.IsPublished() && checkpoints_.has_copies()) next.sinks[sinks_[0].key].published = false;

  ++next.number;
  CrashPoint("commit.flushed");
  const bool had_state = !checkpoint_.states.empty();
  std::vector<SavedStates> before;
  for (size_t i = 0; i < sinks_.size(); ++i) before.push_back(checkpoint_.StatesOf(saved_sink(i)));
  ARROW_RETURN_NOT_OK(Save(std::move(next)));
  CrashPoint("commit.saved");
  ARROW_RETURN_NOT_OK(Publish());
  if (had_state) ARROW_RETURN_NOT_OK(DeleteReplacedStates(before));
  CrashPoint("commit.done");
  last_commits_ = std::move(commits);
  return true;
}

// The check before spares a successor a conflict. The check after is the fence: the number may
// have been free only because a successor had used it and deleted it since.
Status CommitProtocol::Save(Checkpoint next) {
  if (lease_ != nullptr) {
    ARROW_RETURN_NOT_OK(lease_->Verify());
    ARROW_ASSIGN_OR_RAISE(const bool claimed, checkpoints_.Save(next));
    ARROW_RETURN_NOT_OK(lease_->Verify());
    if (!claimed) return NumberTaken(next.number);
  }
  checkpoint_ = std::move(next);
  return Status::OK();
}

Status CommitProtocol::Publish() {
  if (lease_ == nullptr) return Status::OK();
  if (!checkpoint_.IsPublished()) {
    for (const SinkSlot& sink : sinks_) {
      ARROW_RETURN_NOT_OK(PublishIfDue(sink.committer.get(), checkpoint_.sinks[sink.key]));
    }
    ARROW_RETURN_NOT_OK(checkpoints_.MarkPublished(checkpoint_));
    CrashPoint("commit.marked");
    checkpoint_.SetPublished();
  }
  return checkpoints_.DeleteBelow(checkpoint_.number);
}

const SavedSink& CommitProtocol::saved_sink(size_t index) const {
  return checkpoint_.sinks.at(sinks_[index].key);
}

SinkStatus CommitProtocol::Describe(size_t sink_index, const CommitContext& context) const {
  const SinkCommitter* committer = sinks_[sink_index].committer.get();
  SinkStatus status;
  if (committer != nullptr) status = committer->Describe(saved_sink(sink_index).state, context);
  status.table = spec_.plan.sinks[sink_index].table;
  return status;
}

bool CommitProtocol::HasBackgroundWork() const {
  if (HasDueSweep(spec_, checkpoint_)) return true;
  return std::ranges::any_of(sinks_, [this](const SinkSlot& sink) {
    return HasWorkInBackground(sink.committer.get(), checkpoint_.sinks.at(sink.key).state);
  });
}

std::string CommitProtocol::last_error() const {
  for (const SinkSlot& sink : sinks_) {
    std::string last_error = StatusReportOf(sink.committer).last_error;
    if (!last_error.empty()) return last_error;
  }
  return {};
}

Status CommitProtocol::Finish() {
  for (const SinkSlot& sink : sinks_) {
    auto* background = FindAbility<SupportsBackgroundWork>(sink.committer);
    if (background != nullptr) ARROW_RETURN_NOT_OK(background->Finish());
  }
  return Status::OK();
}

}  // namespace inlet
