#pragma once

#include <optional>
#include <set>
#include <vector>

#include "runtime/coordinator/source_state.h"
#include "runtime/job_plan.h"

namespace inlet {

/// A job's progress says how far its tasks have read, by their reports. It is a value, so a
/// checkpoint can keep the positions at its barrier apart from the latest ones.
///
/// A bounded query appears to checkpoints as a source with one split. That is finished once every
/// task has given its share of the result, and its position then lists how far each table was read.
class JobProgress {
 public:
  /// Both must outlive the progress. The spec's graph is that of the plan.
  JobProgress(const JobPlan& plan, const TaskSpec& spec);

  /// Sets the positions of one of the plan's sources to those of a checkpoint.
  void Restore(size_t source, const std::vector<SavedSplit>& splits);
  void Update(const TaskReport& report);

  /// Returns the state of one of the plan's sources.
  const SourceState& OfPlan(size_t source) const { return states_[state_of_plan_[source]]; }
  /// Returns the number in the graph of one of the plan's sources that is no bounded query.
  size_t NodeOf(size_t source) const { return state_of_plan_[source]; }
  /// Returns the state of one of the graph's sources.
  const SourceState& OfNode(size_t node) const { return states_[node]; }
  SourceState& OfNode(size_t node) { return states_[node]; }

  /// Returns the state and the lowest watermarks of an operator over all tasks, without its counts.
  OperatorReport OfOperator(size_t index) const;

  /// Returns whether the run has read all that it will.
  bool HasEnded() const;
  /// Returns whether a stream has given all the rows that its LIMIT wants.
  bool has_reached_limit() const;
  /// Returns false while a source that cannot go on from the middle has not ended. Beside a stream,
  /// such a source holds commits back.
  bool CanResumeHere() const;

  /// Returns the sink's watermark, and what holds it back. It never falls below `previous`.
  CommitContext ContextFor(size_t sink, std::optional<int64_t> previous) const;

 private:
  struct RunningQuery {
    size_t source = 0;
    std::set<int> ended_tasks;
  };

  void FinishQuery(size_t source);

  const JobPlan* plan_;
  const TaskSpec* spec_;
  bool is_bounded_;
  /// The graph's sources come first, and then the bounded queries.
  std::vector<SourceState> states_;
  std::vector<size_t> state_of_plan_;
  std::vector<RunningQuery> queries_;
  /// Each task has its last reports on the operators here.
  std::vector<std::vector<OperatorReport>> operators_;
  std::set<int> tasks_with_ended_sinks_;
};

/// Returns how far a finished query has read each of its tables, or nothing if it has not finished.
std::vector<std::vector<Split>> FindScannedPositions(const SourceState& query);

}  // namespace inlet
