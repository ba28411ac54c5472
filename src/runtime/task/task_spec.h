#pragma once

#include <cstdint>

#include "base/memory_budget.h"
#include "runtime/api/clock.h"
#include "runtime/api/job_graph.h"
#include "runtime/event_time.h"
#include "runtime/job_options.h"
#include "state/state_files.h"
#include "types/time_zone.h"

namespace inlet {

/// A sink's state is that of the operators which lead to it.
struct SinkState {
  /// Its state folder is in here.
  std::string directory;
  std::vector<RestoredState> restored;
};

/// An attempt's state says where the operators' state comes from and goes to.
struct AttemptState {
  /// These are the sinks whose state checkpoints keep.
  std::map<size_t, SinkState> sinks;
  /// Each operator has its SavedOperator::id here, or "" if its state is not saved.
  std::vector<std::string> ids;
};

/// A task spec is all that the tasks of one attempt share. It is immutable.
struct TaskSpec {
  JobGraph graph;
  Attempt attempt;
  JobOptions options;
  TimeZone zone;
  bool catch_up = false;
  /// The number of tasks that share this process and its memory.
  int local_task_count = 1;
  AttemptState state;
  /// These outlive the tasks.
  const Clock* clock = &SystemClock();
  MemoryBudget* memory = nullptr;
  Storage* storage = nullptr;

  int task_count() const { return options.parallelism; }
  /// Returns the rows of a batch. Under a rate limit, that is about a tenth of a second's rows.
  int64_t BatchRows() const;
  ReadContext MakeReadContext(const SourceNode& source, int task) const;
  OperatorContext MakeOperatorContext(const OperatorNode& node, int task) const;
  EventTimeFrame MakeEventTimeFrame() const { return {options.watermark_max_ahead, zone, clock}; }
  /// Returns how long a split of the source may be quiet before it is idle; 0 means never.
  Duration IdleTimeout(const SourceNode& source) const;
  /// Returns whether the source holds the watermark back for its next splits, when all that it has
  /// are finished.
  bool AwaitsSplits(const SourceNode& source) const;
};

}  // namespace inlet
