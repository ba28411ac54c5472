#include "runtime/api/job_graph.h"

#include <algorithm>

namespace inlet {

size_t JobGraph::scan_count() const {
  return std::ranges::partition_point(sources, &SourceNode::is_scan) - sources.begin();
}

std::vector<const Edge*> JobGraph::Edges() const {
  std::vector<const Edge*> edges;
  const auto add = [&](const auto& node) {
    for (const Edge& edge : node.outputs) edges.push_back(&edge);
  };
  std::ranges::for_each(sources, add);
  std::ranges::for_each(operators, add);
  return edges;
}

bool JobGraph::HasExchange() const {
  const auto moves_rows = [](const Partitioning& input) {
    return input.kind != Partitioning::Kind::kForward;
  };
  const auto gets_rows_from_peers = [&](const OperatorNode& node) {
    return !node.inputs.empty() && (node.is_single || std::ranges::any_of(node.inputs, moves_rows));
  };
  return std::ranges::any_of(sources, &SourceNode::has_workers) ||
         std::ranges::any_of(operators, gets_rows_from_peers) ||
         std::ranges::any_of(sinks, moves_rows, &SinkNode::input);
}

}  // namespace inlet
