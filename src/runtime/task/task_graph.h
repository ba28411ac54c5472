#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "runtime/task/operator_runner.h"
#include "runtime/task/sink_runner.h"
#include "runtime/task/source_runner.h"
#include "runtime/task/task_state.h"

namespace inlet {

/// A task graph is one task's instance of the job graph: a runner for each node, and the gates
/// between them. It knows which runners have work.
class TaskGraph {
 public:
  using SendToPeer = std::function<void(int task, ChannelMessage message)>;

  /// The spec must outlive the graph.
  static Result<std::unique_ptr<TaskGraph>> Make(const TaskSpec& spec, int task, SendToPeer send);

  Status Assign(const AssignSplits& assignment);
  /// Hands a message of this task or a peer to its gate.
  void Deliver(ChannelMessage message);

  /// Runs one step of the node that is furthest downstream among those with work, so that rows
  /// leave before more are made. Returns false if no node has any.
  Result<bool> Step();
  /// Returns how long it is until a timer or a rate limit gives a node work, if one will.
  std::optional<Duration> time_to_wake() const;

  /// Returns the sources that may be read now, in rising order.
  std::vector<size_t> FindReadableSources();
  /// Reads a source. Returns false if no rows came within about `timeout`.
  Result<bool> Read(size_t source, Duration timeout);

  void Control(const ControlWatermarks& message);
  /// Has every source send the final watermark.
  void Drain();

  void BeginBarrier();
  /// Returns whether the barrier has reached every sink, and every node has passed it on.
  bool has_passed_barrier() const;
  void EndBarrier();

  /// Counts the drained sources, the splits that were paused, and the ends that have reached a
  /// sink. The coordinator may be waiting for any of them.
  size_t CountNews() const;
  void Report(TaskReport& report);
  const std::vector<SinkRunner*>& sinks() const { return sinks_; }
  TaskState& state() { return state_; }

 private:
  /// Nodes are numbered with the sources first, then the operators, and then the sinks.
  using NodeId = size_t;

  /// A gate pair holds this task's two ends of one input.
  struct GatePair {
    InputGate input;
    OutputGate output;
    NodeId consumer;
    std::vector<NodeId> producers = {};
  };

  TaskGraph(const TaskSpec& spec, int task, SendToPeer send);

  void AddGates();
  /// `is_fed` says whether any edge leads to the gate. `node` is the consumer, if that is an
  /// operator.
  GatePair& AddGate(NodeId consumer, const Partitioning& partitioning, bool is_fed,
                    const OperatorNode* node = nullptr);
  Status AddRunners();
  NodeOutput Connect(NodeId producer, const std::vector<Edge>& edges);
  BadRecordPolicy MakePolicy(std::string table, const SourceTraits& traits) const;

  size_t GateOf(const Target& target) const;
  NodeId OperatorId(size_t index) const { return graph_.sources.size() + index; }
  NodeId SinkId(size_t index) const { return OperatorId(graph_.operators.size()) + index; }

  const TaskSpec& spec_;
  const JobGraph& graph_;
  const int task_;
  const SendToPeer send_;
  MemoryReservation in_flight_;
  TaskState state_;

  std::deque<GatePair> gates_;
  /// Each operator has the number of its first gate here. The sinks' gates follow the last.
  std::vector<size_t> first_gates_;
  std::vector<std::unique_ptr<NodeRunner>> runners_;
  std::vector<SourceRunner*> sources_;
  std::vector<SinkRunner*> sinks_;
  /// These operators have an edge to a sink.
  std::vector<const OperatorRunner*> last_operators_;

  /// The scans before this place in JobGraph::scan_order have ended.
  size_t next_scan_ = 0;
  std::set<NodeId> ready_;
  std::map<NodeId, Clock::TimePoint> wake_times_;
};

}  // namespace inlet
