#pragma once

#include <vector>

#include "planner/bind/insert.h"
#include "planner/job_sources.h"

namespace inlet::planner {

/// Makes the one sink of all these INSERTs into a table, and adds their queries to the graph and
/// the sources. REQUIRES: the queries are pruned.
Result<SinkPlan> PlanSink(const Planning& planning, const std::vector<BoundInsert>& inserts,
                          bool bounded, size_t sink_index, GraphBuilder& graph,
                          JobSources& sources);

}  // namespace inlet::planner
