#include "planner/job_sources.h"

#include "planner/scanned_table.h"

namespace inlet::planner {

void JobSources::Add(Flow flow, size_t sink_index) {
  for (Pipeline& pipeline : flow.pipelines) {
    size_t source = sources_.size();
    if (pipeline.scan) {
      source = source_of_table_.emplace(pipeline.scan->table.get(), source).first->second;
    }
    if (source == sources_.size()) sources_.emplace_back();
    sources_[source].push_back({std::move(pipeline), sink_index});
  }
}

Result<std::vector<SourcePlan>> JobSources::Open(const Planning& planning,
                                                 bool with_watermarks) const {
  std::vector<SourcePlan> plans;
  for (const std::vector<Reader>& readers : sources_) {
    const Pipeline& first = readers.front().pipeline;
    if (first.scan) {
      std::vector<const Scan*> scans;
      for (const Reader& reader : readers) scans.push_back(&*reader.pipeline.scan);
      ARROW_ASSIGN_OR_RAISE(plans.emplace_back(), OpenScans(planning, scans, with_watermarks));
    } else {
      plans.push_back({.table = "query",
                       .source = MakeQuerySource(first.query, first.inputs),
                       .branches = {Branch()}});
    }
    for (size_t index = 0; index < readers.size(); ++index) {
      Branch& branch = plans.back().branches[index];
      const OperatorChain& operators = readers[index].pipeline.operators;
      branch.operators.insert(branch.operators.end(), operators.begin(), operators.end());
      branch.sink_index = readers[index].sink_index;
    }
  }
  return plans;
}

}  // namespace inlet::planner
