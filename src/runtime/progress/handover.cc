#include "runtime/progress/handover.h"

#include <algorithm>

#include "base/crash_point.h"
#include "runtime/api/abilities/hand_over.h"
#include "runtime/checkpoint/job_checkpoints.h"
#include "runtime/checkpoint/state_upkeep.h"
#include "runtime/progress/sink_checks.h"
#include "runtime/status/status_file.h"
#include "storage/uri.h"

namespace inlet {
namespace {

/// Returns the committer that a job had for one of its sinks; it may be null.
Result<std::unique_ptr<SinkCommitter>> CommitterOf(const JobSpec& spec, const StoredSink& sink,
                                                   Attempt attempt) {
  attempt.job_id = sink.saved().id;
  return spec.plan.sinks[sink.sink].sink->MakeCommitter(
      spec.ContextForCommitter(std::move(attempt)));
}

Status PublishSaved(SinkCommitter* committer, SavedSink& saved) {
  ARROW_RETURN_NOT_OK(PublishIfDue(committer, saved));
  saved.published = true;
  return Status::OK();
}

/// A table must have its part of a checkpoint before any of that is published.
Status SaveMissingCopy(Storage& storage, StoredFolder& folder) {
  if (!std::exchange(folder.is_unsaved, false)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const bool claimed,
                        CheckpointStore(storage, folder.directory).Save(*folder.checkpoint));
  folder.highest = std::max(folder.highest, folder.checkpoint->number);
  return claimed ? Status::OK() : NumberTaken(folder.checkpoint->number);
}

/// Returns whether a table's record of a job was written in another directory that still exists.
Result<bool> WasCopied(Storage& storage, const JobRecord& record, const std::string& directory) {
  const std::string& then = record.directory;
  if (then.empty() || then == directory) return false;
  const auto found = storage.Stat(then);
  if (IsTransient(found.status())) return found.status();
  if (!found.ok() || !*found) return false;
  // Two spellings of one directory show the same new file.
  const std::string probe = TemporarySibling(JoinUri(directory, "probe"));
  ARROW_RETURN_NOT_OK(storage.Replace(probe, ""));
  ARROW_ASSIGN_OR_RAISE(const auto seen, storage.Stat(JoinUri(then, BaseName(probe))));
  ARROW_RETURN_NOT_OK(storage.Delete(probe));
  return !seen;
}

}  // namespace

Status PublishIfDue(SinkCommitter* committer, const SavedSink& saved) {
  if (saved.published || committer == nullptr || saved.state.is_null() ||
      !committer->HasWork(saved.state)) {
    return Status::OK();
  }
  ARROW_RETURN_NOT_OK(committer->Publish(saved.state));
  CrashPoint("commit.sink-published");
  return Status::OK();
}

Status FinishLastCommit(const JobSpec& spec, StoredJobs& stored, const Attempt& attempt,
                        const std::set<size_t>& discarded) {
  StoredJob& own = stored.jobs.at(spec.id);
  // The run that saved these may have ended before it synced them, and they are now acted on.
  const auto is_due = [&](const StoredSink& sink) {
    return sink.job == &own && (sink.folder->is_unsaved || !sink.saved().published);
  };
  if (std::ranges::any_of(stored.sinks, is_due)) {
    for (const auto& [directory, folder] : own.folders) {
      if (folder.highest >= 0) ARROW_RETURN_NOT_OK(spec.host.storage->SyncDirectory(directory));
    }
  }
  bool has_published = false;
  for (const StoredSink& sink : stored.sinks) {
    if (sink.job != &own || discarded.contains(sink.sink)) continue;
    ARROW_RETURN_NOT_OK(SaveMissingCopy(*spec.host.storage, *sink.folder));
  }
  for (const StoredSink& sink : stored.sinks) {
    if (sink.job != &own || sink.saved().published || discarded.contains(sink.sink)) continue;
    ARROW_ASSIGN_OR_RAISE(const auto committer, CommitterOf(spec, sink, attempt));
    ARROW_RETURN_NOT_OK(PublishSaved(committer.get(), sink.saved()));
    has_published = true;
  }
  if (!has_published || !discarded.empty() || !CheckNoStrandedRows(spec, stored, own).ok()) {
    return Status::OK();
  }
  for (const auto& [directory, folder] : own.folders) {
    if (!folder.checkpoint || folder.is_unsaved) continue;
    ARROW_RETURN_NOT_OK(
        CheckpointStore(*spec.host.storage, directory).MarkPublished(*folder.checkpoint));
  }
  return Status::OK();
}

Handover::Handover(const JobSpec& spec, const Predecessor& predecessor,
                   const StartDecision& decision)
    : spec_(spec), predecessor_(predecessor), decision_(decision) {
  for (const StoredSink* sink : predecessor.sinks) folders_.insert(sink->folder);
}

Result<std::optional<Handover>> Handover::Begin(const JobSpec& spec, const Attempt& attempt,
                                                const Predecessor& predecessor,
                                                StartDecision& decision) {
  Handover handover(spec, predecessor, decision);
  ARROW_ASSIGN_OR_RAISE(const bool is_fenced, handover.Fence());
  if (!is_fenced) return std::optional<Handover>();
  ARROW_RETURN_NOT_OK(handover.Release(attempt));
  CrashPoint("handover.released");
  const std::vector<std::string> keys = spec.SinkKeys();
  for (const StoredSink* sink : predecessor.inherited) {
    const auto* heir = FindAbility<SupportsHandOver>(spec.plan.sinks[sink->sink].sink);
    if (heir == nullptr) continue;
    Json& state = decision.checkpoint.sinks[keys[sink->sink]].state;
    ARROW_ASSIGN_OR_RAISE(state, heir->Inherit(state, sink->saved().state));
  }
  return std::optional(std::move(handover));
}

// A copy of a table brings the lease's files along, while their holder writes to the original.
Result<bool> Handover::IsCopy() const {
  for (const StoredSink* sink : predecessor_.sinks) {
    if (!sink->saved().is_local) return false;
    const std::string& directory = sink->folder->directory;
    ARROW_ASSIGN_OR_RAISE(const auto record, ReadJobRecord(*spec_.host.storage, directory));
    if (!record) return false;
    ARROW_ASSIGN_OR_RAISE(const bool was_copied,
                          WasCopied(*spec_.host.storage, *record, directory));
    if (!was_copied) return false;
  }
  return true;
}

Result<bool> Handover::Fence() {
  Storage& storage = *spec_.host.storage;
  const std::string& directory = predecessor_.job->lease;
  if (directory.empty()) return true;
  ARROW_ASSIGN_OR_RAISE(const auto holder, Lease::FindHolder(storage, directory));
  if (holder) {
    ARROW_ASSIGN_OR_RAISE(const bool is_copy, IsCopy());
    if (is_copy || !predecessor_.is_rival) return is_copy;
  }
  ARROW_ASSIGN_OR_RAISE(lease_, Lease::Acquire(storage, directory, spec_.options.lease_timeout));
  lease_->KeepAlive();
  for (const StoredFolder* folder : folders_) {
    ARROW_ASSIGN_OR_RAISE(const auto highest,
                          CheckpointStore(storage, folder->directory).LatestNumber());
    if (highest.value_or(-1) != folder->highest) return NumberTaken(highest.value_or(0));
  }
  return true;
}

// The first save claims the job's next number, which an instance that has stalled may still try.
Status Handover::Release(const Attempt& attempt) {
  const StoredJob& job = *predecessor_.job;
  Attempt theirs = attempt;
  theirs.epoch = lease_ ? lease_->epoch() : INT32_MAX;
  theirs.directory = job.lease.empty() ? (*folders_.begin())->directory : job.lease;
  ARROW_RETURN_NOT_OK(SaveFolders());
  for (const StoredSink* sink : predecessor_.sinks) {
    SavedSink& saved = sink->saved();
    if (decision_.discarded.contains(sink->sink)) saved.state = Json();
    ARROW_ASSIGN_OR_RAISE(const auto committer, CommitterOf(spec_, *sink, theirs));
    ARROW_RETURN_NOT_OK(PublishSaved(committer.get(), saved));
    auto* releasing = FindAbility<SupportsReleasing>(committer);
    if (releasing == nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(std::optional<Json> released, releasing->Release(saved.state));
    if (!released) continue;
    saved.state = std::move(*released);
    saved.published = false;
    ARROW_RETURN_NOT_OK(SaveFolders());
    CrashPoint("handover.saved");
    ARROW_RETURN_NOT_OK(PublishSaved(committer.get(), saved));
  }
  for (const StoredFolder* folder : folders_) {
    if (!folder->checkpoint->IsPublished()) continue;
    ARROW_RETURN_NOT_OK(
        CheckpointStore(*spec_.host.storage, folder->directory).MarkPublished(*folder->checkpoint));
  }
  return Status::OK();
}

// Nothing is deleted here, so the numbers stay taken for an instance that the lease did not reach.
Status Handover::SaveFolders() {
  for (StoredFolder* folder : folders_) {
    Checkpoint& checkpoint = *folder->checkpoint;
    checkpoint.number = folder->highest = std::max(folder->highest, checkpoint.number) + 1;
    // No attempt has this epoch, so the checkpoint is never taken for a part of the job's next.
    checkpoint.epoch = 0;
    folder->is_unsaved = false;
    ARROW_ASSIGN_OR_RAISE(const bool claimed,
                          CheckpointStore(*spec_.host.storage, folder->directory).Save(checkpoint));
    if (!claimed) return NumberTaken(checkpoint.number);
  }
  return lease_ ? lease_->Verify() : Status::OK();
}

// State files in another directory stay, since the job of a copied table may need them.
Status Handover::Finish() {
  std::map<const StoredFolder*, SavedStates> replaced;
  for (const StoredSink* sink : predecessor_.sinks) {
    if (sink->StateDirectory() == sink->folder->directory)
      replaced[sink->folder].merge(sink->checkpoint().StatesOf(sink->saved()));
    std::vector<Load> left;
    for (const Load& load : sink->saved().loads) {
      if (decision_.superseded.contains(&load)) continue;
      if (left.emplace_back(load).state != Load::State::kRunning) continue;
      left.back().state = sink->checkpoint().finished ? Load::State::kFinished : Load::State::kIdle;
    }
    sink->saved().loads = std::move(left);
    if (predecessor_.inherited.contains(sink) && sink->saved().is_local)
      sink->saved().state = Json();
  }
  for (StoredFolder* folder : folders_) {
    folder->checkpoint = folder->checkpoint->Select([](const SavedSink&) { return true; });
  }
  ARROW_RETURN_NOT_OK(SaveFolders());
  for (const auto& [folder, states] : replaced) {
    ARROW_RETURN_NOT_OK(DeleteReplacedFiles(StateFolderOf(*spec_.host.storage, folder->directory),
                                            states, folder->checkpoint->states));
  }
  RemoveStatus();
  lease_.reset();
  return Status::OK();
}

// A job all of whose sinks have gone to this one would otherwise be listed as stopped for ever.
void Handover::RemoveStatus() const {
  const StoredJob& job = *predecessor_.job;
  const auto whole = job.folders.find(job.whole);
  if (spec_.host.home.empty() || !lease_ || spec_.script.siblings.contains(job.id) ||
      whole == job.folders.end() || !whole->second.checkpoint) {
    return;
  }
  const auto is_taken = [&](const auto& entry) {
    return entry.second.is_dead_letters ||
           std::ranges::count(predecessor_.sinks, entry.first, &StoredSink::key) > 0;
  };
  if (std::ranges::all_of(whole->second.checkpoint->sinks, is_taken)) {
    ARROW_UNUSED(DeleteStatusFile(*spec_.host.storage, spec_.host.home, job.id));
  }
}

Status YieldToRivals(const JobSpec& spec, const std::vector<Feed>& feeds, Checkpoint& checkpoint) {
  JobSpec started = spec;
  started.has_started = true;
  ARROW_ASSIGN_OR_RAISE(const StoredJobs stored, StoredJobs::Read(started));
  const std::vector<std::string> keys = spec.SinkKeys();
  const auto overlap = [&](const Load& load, const Load& other) {
    return std::ranges::any_of(feeds, [&](const Feed& feed) {
      const auto is_shared = [&](auto& stream) {
        return feed.survey->Selects(other.selector, stream);
      };
      return feed.key == load.key && feed.survey->selector() == load.selector &&
             (other.selector == load.selector || std::ranges::any_of(feed.streams, is_shared));
    });
  };
  const StoredJob* rival = nullptr;
  for (const StoredSink& sink : stored.sinks) {
    // A job that has yet to save its copy in the table will see this one's when it has.
    if (sink.job->id == spec.id || sink.folder->highest < 0) continue;
    for (Load& load : checkpoint.sinks.at(keys[sink.sink]).loads) {
      for (const Load& other : sink.saved().loads) {
        // This start chose a generation above all that it saw.
        if (load.state != Load::State::kRunning || other.key != load.key ||
            other.server != load.server || other.generation < load.generation ||
            !overlap(load, other)) {
          continue;
        }
        load.generation = other.generation - 1;
        rival = sink.job;
      }
    }
  }
  if (rival == nullptr) return Status::OK();
  return MarkTransient(Status::AlreadyExists(
      fmt::format("job {} has started with the same query just now", rival->Name())));
}

}  // namespace inlet
