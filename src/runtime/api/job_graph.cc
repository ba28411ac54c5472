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

// Edges lead to later operators, so one pass over the growing map finds them all.
std::map<size_t, int> JobGraph::OperatorsFrom(const Target& target) const {
  std::map<size_t, int> reached;
  if (!target.is_sink()) reached[target.index] = 1 << target.input;
  for (const auto& [index, inputs] : reached) {
    for (const Edge& edge : operators[index].outputs) {
      if (!edge.to.is_sink()) reached[edge.to.index] |= 1 << edge.to.input;
    }
  }
  return reached;
}

size_t JobGraph::SinkOf(size_t index) const {
  const Target& next = operators[index].outputs.front().to;
  return next.is_sink() ? next.index : SinkOf(next.index);
}

bool JobGraph::KeepsState() const {
  return std::ranges::any_of(operators,
                             [](const OperatorNode& node) { return node.state.has_value(); });
}

bool JobGraph::AwaitsWatermarks() const {
  return std::ranges::any_of(operators, &OperatorNode::awaits_watermarks);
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
