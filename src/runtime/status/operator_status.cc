#include "runtime/status/operator_status.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/coordinator/sink_watermark.h"

namespace inlet {
namespace {

void AddOnce(std::vector<size_t>& indices, size_t index) {
  if (std::ranges::count(indices, index) == 0) indices.push_back(index);
}

void AddEdges(const JobGraph& graph, std::vector<OperatorStatus>& operators) {
  for (size_t source = 0; source < graph.sources.size(); ++source) {
    for (const Edge& edge : graph.sources[source].outputs) {
      if (!edge.to.is_sink()) AddOnce(operators[edge.to.index].from_sources, source);
    }
  }
  for (size_t index = 0; index < graph.operators.size(); ++index) {
    for (const Edge& edge : graph.operators[index].outputs) {
      edge.to.is_sink() ? AddOnce(operators[index].feeds, edge.to.index)
                        : AddOnce(operators[edge.to.index].from_operators, index);
    }
  }
}

std::vector<const SourceState*> SourcesOf(size_t index, const SourceCoordinator& sources) {
  const JobGraph& graph = sources.graph();
  const auto leads_there = [&](const Edge& edge) {
    return graph.OperatorsFrom(edge.to).contains(index);
  };
  std::vector<const SourceState*> feeding;
  for (size_t node = 0; node < graph.sources.size(); ++node) {
    if (std::ranges::any_of(graph.sources[node].outputs, leads_there)) {
      feeding.push_back(&sources.progress().OfNode(node));
    }
  }
  return feeding;
}

// A window fires one millisecond before its end, and people know it by that end.
void ExplainWait(const OperatorNode& node, const OperatorReport& report, const SinkWatermark& hold,
                 const EventTimeFrame& frame, OperatorStatus& status) {
  if (report.watermark && *report.watermark != kFinalWatermark) {
    status.watermark = frame.Format(*report.watermark, hold.is_instant);
  }
  if (!report.awaited_watermark) return;
  status.awaited_watermark = frame.Format(*report.awaited_watermark, hold.is_instant);
  const std::string subject =
      node.has_windows ? fmt::format("the window that ends at {} waits",
                                     frame.Format(*report.awaited_watermark + 1, hold.is_instant))
                       : fmt::format("rows that are due at {} wait", *status.awaited_watermark);
  status.waiting =
      fmt::format("{} for the watermark, which is {}; {}", subject,
                  status.watermark ? "at " + *status.watermark : "not set yet", hold.note);
}

}  // namespace

std::vector<OperatorStatus> DescribeOperators(const StartedAttempt& attempt) {
  const JobGraph& graph = attempt.sources->graph();
  const EventTimeFrame frame{.zone = attempt.job.zone, .clock = attempt.job.host.clock};
  std::vector<OperatorStatus> operators;
  for (size_t index = 0; index < graph.operators.size(); ++index) {
    const OperatorNode& node = graph.operators[index];
    const OperatorReport report = attempt.sources->progress().OfOperator(index);
    OperatorStatus& status =
        operators.emplace_back(OperatorStatus{.name = node.name,
                                              .keeps_state = node.state.has_value(),
                                              .state_bytes = report.state_bytes});
    if (node.has_windows && report.next_timer) {
      status.waiting = fmt::format("the next window ends when the clock reaches {}",
                                   frame.Format(*report.next_timer, /*is_instant=*/true));
    }
    if (report.held_rows > 0 && report.next_timer) {
      status.waiting = fmt::format(
          "{} held back for keys that the table lacks, until the LOOKUP hint's retries end; the "
          "next is at {}",
          Count(report.held_rows, "row"), frame.Format(*report.next_timer, /*is_instant=*/true));
    }
    if (!node.awaits_watermarks) continue;
    ExplainWait(node, report, CombineWatermarks(SourcesOf(index, *attempt.sources), {}).watermark,
                frame, status);
  }
  AddEdges(graph, operators);
  return operators;
}

}  // namespace inlet
