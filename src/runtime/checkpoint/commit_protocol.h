#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/checkpoint/job_checkpoints.h"
#include "runtime/checkpoint/lease.h"
#include "runtime/progress/start_decision.h"

namespace inlet {

/// Barrier reports hold all that the tasks reported at one barrier.
struct BarrierReports {
  /// For each source of the plan, all its splits.
  std::vector<std::vector<SavedSplit>> splits;
  /// For each sink of the plan, what its writers flushed, and what is known of time.
  std::vector<std::vector<Json>> flushed;
  std::vector<CommitContext> contexts;
  /// A bounded job has read all its input.
  bool finished = false;
  /// For each sink, unless this is empty, the sweeps that its writers carried out.
  std::vector<std::vector<Sweep>> sweeps;
  /// Each sink whose queries keep state has that here.
  std::map<size_t, SavedState> states;
};

/// The commit protocol saves and publishes the checkpoints of one attempt. It has no thread and
/// reads no clock, so a simulation can drive it. After any error it must not be used again: the
/// next attempt finds out what happened.
class CommitProtocol {
 public:
  /// Takes the job over. It claims the next checkpoint number, which fences any earlier instance,
  /// and only then deletes what is left staged. `lease` is null for a SELECT, which saves nothing.
  /// `spec` and `lease` must outlive the result. AlreadyExists means that an earlier instance saved
  /// once more, so the start must decide again. REQUIRES: FinishLastCommit has succeeded.
  static Result<std::unique_ptr<CommitProtocol>> Open(const JobSpec& spec, Lease* lease,
                                                      const Attempt& attempt,
                                                      StartDecision decision);

  /// Returns the Barrier::metadata of each sink for the next barrier.
  Result<std::vector<Json>> MakeBarrierMetadata();
  /// Saves a checkpoint and then publishes it. Returns false if there was nothing new to save.
  Result<bool> Commit(const BarrierReports& barrier);

  /// Returns the last checkpoint that was saved.
  const Checkpoint& checkpoint() const { return checkpoint_; }
  const SavedSink& saved_sink(size_t index) const;
  SinkStatus Describe(size_t sink_index, const CommitContext& context) const;
  /// Returns what the last Commit that saved a checkpoint made visible, in each sink that had any
  /// work.
  const std::vector<SinkCommit>& last_commits() const { return last_commits_; }
  /// Returns whether a sink has work in the background to commit, or a sweep that is due.
  bool HasBackgroundWork() const;
  /// Returns the first error that a sink is retrying, or "".
  std::string last_error() const;
  /// Lets the sinks complete their background work, after the run's last commit.
  Status Finish();

 private:
  struct SinkSlot {
    std::string key;
    /// May be null.
    std::unique_ptr<SinkCommitter> committer;
    /// This is set unless the job has nothing to do with state.
    std::optional<StateFolder> state_folder;
  };

  CommitProtocol(const JobSpec& spec, Lease* lease, const std::string& checkpoint_directory);
  Status TakeOver(const Attempt& attempt, StartDecision& decision);
  Status Save(Checkpoint next);
  Status Publish();
  Status AdoptStates(const Attempt& attempt, StartDecision& decision) const;
  /// `before` has each sink's states as of the previous checkpoint.
  Status DeleteReplacedStates(const std::vector<SavedStates>& before) const;

  const JobSpec& spec_;
  Lease* const lease_;
  const JobCheckpoints checkpoints_;
  std::vector<SinkSlot> sinks_;
  Checkpoint checkpoint_;
  std::vector<SinkCommit> last_commits_;
};

}  // namespace inlet
