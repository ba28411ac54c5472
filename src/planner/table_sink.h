#pragma once

#include <vector>

#include "planner/bind/insert.h"
#include "planner/job_sources.h"

namespace inlet::planner {

/// Makes the one sink of all these INSERTs into a table, and adds their queries to the graph and
/// the sources. It fits the queries to the changes that the sink takes. REQUIRES: they are
/// recognised.
Result<SinkPlan> PlanSink(Planning& planning, std::vector<BoundInsert>& inserts, bool bounded,
                          size_t sink_index, GraphBuilder& graph, JobSources& sources);

/// Returns whether the INSERT's table can be given a query that has updates and deletes.
bool SinkTakesChanges(Planning& planning, const BoundInsert& insert);

}  // namespace inlet::planner
