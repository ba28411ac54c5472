#pragma once

#include <map>
#include <vector>

#include "planner/lower.h"

namespace inlet::planner {

/// Job sources gather what a job's sinks read. All scans of a table become one source, but for
/// those of bounded queries, each of which is a source of its own.
class JobSources {
 public:
  /// Adds a branch for each chain: `branch` with the chain's transforms, and a digest of its query.
  void Add(std::vector<Chain> chains, const Branch& branch);
  /// `graph` has the operators that the chains lead to.
  Result<std::vector<SourcePlan>> Open(const Planning& planning, const JobGraph& graph,
                                       bool sinks_need_watermarks) const;

 private:
  struct Use {
    Chain chain;
    Branch branch;
  };

  /// Each source has its uses here.
  std::vector<std::vector<Use>> sources_;
  std::map<const ScannedTable*, size_t> source_of_table_;
};

/// Merges the sources that can be read together, such as the tables of one MySQL server. A table
/// whose watermark a sink or an operator may wait for stays apart, since a source has only one.
Status MergeSources(JobPlan& job);

/// Refuses a source that may take a new snapshot, unless each of its sinks can follow that.
Status CheckResnapshots(const JobPlan& job);

}  // namespace inlet::planner
