#pragma once

#include <map>
#include <memory>
#include <vector>

#include "runtime/coordinator/job_progress.h"
#include "runtime/hosting.h"

namespace inlet {

/// The source coordinator finds the splits of an attempt's sources, and deals them out to the
/// tasks.
class SourceCoordinator {
 public:
  /// Restores the positions of the checkpoint, and asks no server. The job, which has been
  /// rearranged, must outlive the coordinator.
  SourceCoordinator(const JobSpec& job, const AttemptSpec& attempt, const Checkpoint& checkpoint);
  SourceCoordinator(const SourceCoordinator&) = delete;
  SourceCoordinator& operator=(const SourceCoordinator&) = delete;

  /// Finds the splits to start with, and puts their resolved positions into the checkpoint.
  Status Discover(Checkpoint& checkpoint);
  /// Tells every task of its first splits, or that it has none. If operators heed watermarks, the
  /// splits are withheld until the tasks without one have said so to their peers. Until then those
  /// hold the watermark back, and which rows are late would depend on which task started first.
  void AssignFirstSplits(TaskGroup& tasks);
  bool withholds_splits() const { return !withheld_.empty(); }
  /// Looks for new splits wherever that is due, and assigns them.
  Status Rediscover(TaskGroup& tasks);
  /// Takes in a task's report, and sends the tasks what follows from it.
  void OnReport(const TaskReport& report, TaskGroup& tasks);
  /// Forgets the splits that were finished at a barrier, if their enumerator keeps a ledger.
  void ForgetFinished(const JobProgress& at_barrier);
  /// Tells the sources that listen that these positions are committed.
  Status NotifyCommitted(const JobProgress& committed);

  JobProgress& progress() { return progress_; }
  const JobProgress& progress() const { return progress_; }
  const JobGraph& graph() const { return spec_.graph; }
  /// Returns the enumerator of one of the graph's sources, or null if none was needed.
  const SplitEnumerator* enumerator(size_t node) const { return slots_[node].enumerator.get(); }

 private:
  struct Slot {
    std::unique_ptr<SplitEnumerator> enumerator;
    size_t assigned_splits = 0;
    Clock::TimePoint last_discovery;
  };

  Result<SplitEnumerator*> OpenEnumerator(size_t node);
  Status DiscoverSplits(size_t node, bool from_start);
  Status DiscoverScans(const BoundedQuery& query);
  /// Returns each task's share of the source's splits that have yet to be assigned.
  std::vector<AssignSplits> DealNewSplits(size_t node);
  /// Sends the withheld splits if they may go, and then any WatermarkControl that has changed.
  void SendDue(TaskGroup& tasks);

  const JobSpec& job_;
  const std::vector<ReaderLayout> readers_;
  const TaskSpec spec_;
  JobProgress progress_;
  std::vector<Slot> slots_;
  /// Each SourceNode::split_group has the scan here that found its splits.
  std::map<size_t, size_t> first_scans_;
  size_t next_task_ = 0;
  /// These first assignments, each with its task, wait until `awaited_assignments_` is empty.
  std::vector<std::pair<size_t, AssignSplits>> withheld_;
  /// Each task is listed here until its TaskReport::assignments has reached this count.
  std::map<size_t, int> awaited_assignments_;
  std::vector<WatermarkControl> controls_;
};

}  // namespace inlet
