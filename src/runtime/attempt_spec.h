#pragma once

#include <set>
#include <vector>

#include "runtime/job_spec.h"
#include "runtime/task/task_spec.h"

namespace inlet {

/// An attempt spec is what the start of one attempt has decided from the checkpoint. It is made of
/// plain values, so a task in another process can make the same graph from it.
struct AttemptSpec {
  Attempt attempt;
  /// These two are the arguments of JobSpec::Rearrange.
  AddedColumns added_columns;
  std::vector<ReaderLayout> readers;
  /// Unless this is empty, it has the row tag of each branch of each source.
  std::vector<std::vector<RowTag>> tags;
  /// These sinks have a sweep ahead.
  std::set<size_t> sweeping_sinks;
  /// These sources are bounded queries whose results an earlier attempt has written.
  std::set<size_t> finished_queries;
  AttemptState state;
};

/// Returns the graph of an attempt. Its sources are the scans of JobPlan::stateful, and then those
/// of the plan's sources that are no bounded query. REQUIRES: the job has been rearranged.
JobGraph MakeJobGraph(const JobSpec& job, const AttemptSpec& attempt);

/// The job's host must outlive the result.
TaskSpec MakeTaskSpec(const JobSpec& job, const AttemptSpec& attempt);

}  // namespace inlet
