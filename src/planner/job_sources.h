#pragma once

#include <vector>

#include "planner/lower.h"

namespace inlet::planner {

/// Gathers the sources of a job. All scans of a table become one.
class JobSources {
 public:
  void Add(Flow flow, size_t sink_index);
  Result<std::vector<SourcePlan>> Open(const Planning& planning, bool with_watermarks) const;

 private:
  struct Reader {
    Pipeline pipeline;
    size_t sink_index = 0;
  };

  /// The readers of each source.
  std::vector<std::vector<Reader>> sources_;
  std::map<const ScannedTable*, size_t> source_of_table_;
};

}  // namespace inlet::planner
