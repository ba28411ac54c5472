// These steps settle the checkpoints of earlier runs, before a start saves its own.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/checkpoint/lease.h"
#include "runtime/progress/start_decision.h"

namespace inlet {

/// Publishes what a sink has saved, if it has anything left to publish. The committer may be null.
Status PublishIfDue(SinkCommitter* committer, const SavedSink& saved);

/// Publishes what this job's last run saved and did not publish, except in the `discarded` sinks.
Status FinishLastCommit(const JobSpec& spec, StoredJobs& stored, const Attempt& attempt,
                        const std::set<size_t>& discarded);

/// A handover takes loads over from one other job. Each step leaves that job whole, so a crash at
/// any of them is harmless: until the new checkpoint is saved, the loads are still its own.
class Handover {
 public:
  /// Fences the job, publishes all that it has staged in the sinks concerned, and adds to the
  /// decision's checkpoint what those sinks must carry on. Returns nothing if the job runs on
  /// without those loads. The spec and the decision must outlive the result.
  static Result<std::optional<Handover>> Begin(const JobSpec& spec, const Attempt& attempt,
                                               const Predecessor& predecessor,
                                               StartDecision& decision);

  /// Once the new checkpoint is saved, takes the loads out of the job's records.
  Status Finish();

 private:
  Handover(const JobSpec& spec, const Predecessor& predecessor, const StartDecision& decision);
  Result<bool> Fence();
  Result<bool> IsCopy() const;
  Status Release(const Attempt& attempt);
  Status SaveFolders();
  void RemoveStatus() const;

  const JobSpec& spec_;
  const Predecessor& predecessor_;
  const StartDecision& decision_;
  std::unique_ptr<Lease> lease_;
  std::set<StoredFolder*> folders_;
};

/// Checks, once `checkpoint` is saved, that no other job has started with one of the same loads
/// meanwhile. Of two such jobs, at least one sees the other here. That one lowers the generation of
/// its loads, and returns AlreadyExists: the caller must save the checkpoint again, and decide
/// anew.
Status YieldToRivals(const JobSpec& spec, const std::vector<Feed>& feeds, Checkpoint& checkpoint);

}  // namespace inlet
