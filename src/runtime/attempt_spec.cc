#include "runtime/attempt_spec.h"

#include <algorithm>

#include "runtime/api/abilities/workers.h"

namespace inlet {
namespace {

// A worker's rows pass the reader's, so no sink may need one total order.
bool CanHaveWorkers(const JobPlan& plan, const SourcePlan& source) {
  return FindAbility<SupportsWorkers>(source.node.source) != nullptr &&
         std::ranges::none_of(source.branches, [&](const Branch& branch) {
           return branch.via || plan.sinks[branch.sink_index].sink->traits().needs_total_order;
         });
}

std::vector<Edge> EdgesOf(const JobPlan& plan, size_t source, const AttemptSpec& attempt) {
  std::vector<Edge> edges;
  for (const Branch& branch : plan.sources[source].branches) {
    edges.push_back({.to = branch.via.value_or(Target::Sink(branch.sink_index)),
                     .transforms = branch.transforms,
                     .table = branch.table,
                     .tag = attempt.tags.empty() ? 0 : attempt.tags[source][edges.size()]});
  }
  return edges;
}

}  // namespace

JobGraph MakeJobGraph(const JobSpec& job, const AttemptSpec& attempt) {
  const JobPlan& plan = job.plan;
  JobGraph graph = plan.stateful;
  for (size_t index = 0; index < plan.sources.size(); ++index) {
    const SourcePlan& source = plan.sources[index];
    if (!source.query) {
      SourceNode& node = graph.sources.emplace_back(source.node);
      node.outputs = EdgesOf(plan, index, attempt);
      node.has_workers = CanHaveWorkers(plan, source);
    } else if (!attempt.finished_queries.contains(index)) {
      // A finished query is left without an edge, so its nodes end before they begin.
      graph.operators[source.query->result].outputs = EdgesOf(plan, index, attempt);
      std::ranges::copy(source.query->scan_order, std::back_inserter(graph.scan_order));
    }
  }
  for (size_t index = 0; index < plan.sinks.size(); ++index) {
    const SinkPlan& sink = plan.sinks[index];
    RouterFactory router = sink.sink->router_factory();
    graph.sinks.push_back({.table = sink.table,
                           .sink = sink.sink,
                           .input = router ? Partitioning::Routed(router) : Partitioning(),
                           .job_id = job.IdForSink(index),
                           .expects_sweep = attempt.sweeping_sinks.contains(index)});
  }
  if (job.has_dead_letters) graph.dead_letters = graph.sinks.size() - 1;
  return graph;
}

TaskSpec MakeTaskSpec(const JobSpec& job, const AttemptSpec& attempt) {
  return {.graph = MakeJobGraph(job, attempt),
          .attempt = attempt.attempt,
          .options = job.options,
          .zone = job.zone,
          .catch_up = job.flags.catch_up,
          .local_task_count = job.host.submission.empty() ? job.options.parallelism : 1,
          .state = attempt.state,
          .clock = job.host.clock,
          .memory = job.host.memory.get(),
          .storage = job.host.storage.get()};
}

}  // namespace inlet
