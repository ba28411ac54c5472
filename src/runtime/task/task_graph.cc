#include "runtime/task/task_graph.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

namespace inlet {

TaskGraph::TaskGraph(const TaskSpec& spec, int task, SendToPeer send)
    : spec_(spec),
      graph_(spec.graph),
      task_(task),
      send_(std::move(send)),
      in_flight_(spec.memory, MemoryReservation::Kind::kSpillable),
      state_(spec, task) {}

Result<std::unique_ptr<TaskGraph>> TaskGraph::Make(const TaskSpec& spec, int task,
                                                   SendToPeer send) {
  std::unique_ptr<TaskGraph> self(new TaskGraph(spec, task, std::move(send)));
  ARROW_RETURN_NOT_OK(self->state_.Restore());
  self->AddGates();
  ARROW_RETURN_NOT_OK(self->AddRunners());
  for (NodeId node = 0; node < self->runners_.size(); ++node) self->ready_.insert(node);
  return self;
}

size_t TaskGraph::GateOf(const Target& target) const {
  return target.is_sink() ? first_gates_.back() + target.index
                          : first_gates_[target.index] + target.input;
}

void TaskGraph::AddGates() {
  first_gates_ = {0};
  for (const OperatorNode& node : graph_.operators) {
    first_gates_.push_back(first_gates_.back() + node.inputs.size());
  }
  std::vector<bool> is_fed(first_gates_.back() + graph_.sinks.size());
  for (const Edge* edge : graph_.Edges()) is_fed[GateOf(edge->to)] = true;
  for (size_t index = 0; index < graph_.operators.size(); ++index) {
    const OperatorNode& node = graph_.operators[index];
    for (const Partitioning& input : node.inputs) {
      AddGate(OperatorId(index), input, is_fed[gates_.size()], &node);
    }
  }
  for (size_t index = 0; index < graph_.sinks.size(); ++index) {
    AddGate(SinkId(index), graph_.sinks[index].input, is_fed[gates_.size()]);
  }
}

TaskGraph::GatePair& TaskGraph::AddGate(NodeId consumer, const Partitioning& partitioning,
                                        bool is_fed, const OperatorNode* node) {
  const TaskRange all{0, spec_.task_count()};
  TaskRange receivers =
      partitioning.kind == Partitioning::Kind::kForward ? TaskRange{task_, 1} : all;
  TaskRange senders = receivers;
  if (node != nullptr && node->is_single) {
    receivers = {0, 1};
    senders = task_ == 0 ? all : TaskRange();
  }
  if (!is_fed) senders = {};
  const bool routes = partitioning.kind == Partitioning::Kind::kRouted && receivers.count > 1;
  const bool is_bounded = node != nullptr && node->is_bounded;
  const auto deliver = [this](int task, ChannelMessage message) {
    return task == task_ ? Deliver(std::move(message)) : send_(task, std::move(message));
  };
  return gates_.emplace_back(
      GatePair{InputGate({gates_.size(), task_, senders, deliver}),
               OutputGate({gates_.size(), task_, receivers, deliver},
                          routes ? partitioning.router(receivers.count) : nullptr,
                          is_bounded ? OutputGate::kCreditsOfBoundedQuery : OutputGate::kCredits,
                          in_flight_),
               consumer});
}

// Sinks come first, since edges point at their runners.
Status TaskGraph::AddRunners() {
  runners_.resize(SinkId(graph_.sinks.size()));
  for (size_t index = 0; index < graph_.sinks.size(); ++index) {
    InputGate& input = gates_[GateOf(Target::Sink(index))].input;
    ARROW_ASSIGN_OR_RAISE(auto runner, SinkRunner::Make(spec_, index, task_, input));
    sinks_.push_back(runner.get());
    runners_[SinkId(index)] = std::move(runner);
  }
  for (SinkRunner* sink : sinks_)
    sink->SetBadRecordPolicy(MakePolicy(/*table=*/"", SourceTraits()));
  for (size_t index = 0; index < graph_.operators.size(); ++index) {
    const OperatorNode& node = graph_.operators[index];
    std::vector<InputGate*> inputs;
    for (size_t gate = first_gates_[index]; gate < first_gates_[index + 1]; ++gate) {
      inputs.push_back(&gates_[gate].input);
    }
    auto runner = std::make_unique<OperatorRunner>(spec_, index, state_, std::move(inputs),
                                                   Connect(OperatorId(index), node.outputs),
                                                   MakePolicy(/*table=*/"", SourceTraits()));
    if (task_ == 0 || !node.is_single) ARROW_RETURN_NOT_OK(runner->Open(task_));
    if (std::ranges::any_of(node.outputs, &Target::is_sink, &Edge::to)) {
      last_operators_.push_back(runner.get());
    }
    runners_[OperatorId(index)] = std::move(runner);
  }
  for (NodeId id = 0; id < graph_.sources.size(); ++id) {
    const SourceNode& node = graph_.sources[id];
    auto runner = std::make_unique<SourceRunner>(spec_, node, task_, Connect(id, node.outputs),
                                                 MakePolicy(node.table, node.source->traits()));
    if (node.has_workers) {
      GatePair& events = AddGate(id, {.kind = Partitioning::Kind::kBroadcast},
                                 /*is_fed=*/true);
      runner->ConnectWorkers(events.input, events.output);
    }
    sources_.push_back(runner.get());
    runners_[id] = std::move(runner);
  }
  return Status::OK();
}

NodeOutput TaskGraph::Connect(NodeId producer, const std::vector<Edge>& edges) {
  const bool has_many_tables = graph_.sinks.size() - (graph_.dead_letters ? 1 : 0) > 1;
  NodeOutput output;
  for (const Edge& edge : edges) {
    GatePair& gate = gates_[GateOf(edge.to)];
    gate.producers.push_back(producer);
    if (edge.to.is_sink()) {
      output.AddEdge(edge, gate.output, sinks_[edge.to.index],
                     has_many_tables ? "for table " + graph_.sinks[edge.to.index].table : "");
    } else {
      output.AddEdge(edge, gate.output, /*sink=*/nullptr, /*error_context=*/"");
    }
  }
  return output;
}

BadRecordPolicy TaskGraph::MakePolicy(std::string table, const SourceTraits& traits) const {
  SinkRunner* dead_letters = graph_.dead_letters ? sinks_[*graph_.dead_letters] : nullptr;
  return {std::move(table), traits, dead_letters, spec_};
}

Status TaskGraph::Assign(const AssignSplits& assignment) {
  ready_.insert(assignment.source);
  return sources_[assignment.source]->Assign(assignment);
}

void TaskGraph::Deliver(ChannelMessage message) {
  GatePair& gate = gates_[message.gate];
  if (auto* element = std::get_if<StreamElement>(&message.content)) {
    gate.input.Receive(message.from, std::move(*element));
    ready_.insert(gate.consumer);
    return;
  }
  if (std::holds_alternative<Credit>(message.content)) {
    gate.output.OnCredit(message.from);
  } else {
    gate.output.OnClose(message.from);
  }
  ready_.insert(gate.producers.begin(), gate.producers.end());
}

Result<bool> TaskGraph::Step() {
  const Clock& clock = *spec_.clock;
  for (const auto& [node, time] : wake_times_) {
    if (time <= clock.Monotonic()) ready_.insert(node);
  }
  if (ready_.empty()) return false;
  const NodeId node = ready_.extract(std::prev(ready_.end())).value();
  ARROW_ASSIGN_OR_RAISE(const bool has_worked, runners_[node]->Step());
  wake_times_.erase(node);
  if (has_worked) {
    ready_.insert(node);
  } else if (const std::optional<Duration> delay = runners_[node]->time_to_wake()) {
    wake_times_[node] = clock.Monotonic() + std::min<Duration>(*delay, std::chrono::days(1));
  }
  return true;
}

std::optional<Duration> TaskGraph::time_to_wake() const {
  if (wake_times_.empty()) return std::nullopt;
  const Clock::TimePoint first = std::ranges::min(wake_times_ | std::views::values);
  return std::max(Duration(0), std::chrono::ceil<Duration>(first - spec_.clock->Monotonic()));
}

std::vector<size_t> TaskGraph::FindReadableSources() {
  const std::vector<size_t>& scans = graph_.scan_order;
  while (next_scan_ < scans.size() && sources_[scans[next_scan_]]->has_ended()) ++next_scan_;
  std::vector<size_t> readable;
  if (next_scan_ < scans.size()) readable.push_back(scans[next_scan_]);
  for (size_t index = graph_.scan_count(); index < sources_.size(); ++index) {
    readable.push_back(index);
  }
  std::erase_if(readable, [this](size_t index) { return !sources_[index]->can_read(); });
  return readable;
}

Result<bool> TaskGraph::Read(size_t source, Duration timeout) {
  ready_.insert(source);
  return sources_[source]->Read(timeout);
}

void TaskGraph::Control(const ControlWatermarks& message) {
  for (size_t source = 0; source < sources_.size(); ++source)
    sources_[source]->Control(message.sources[source]);
}

void TaskGraph::Drain() { std::ranges::for_each(sources_, &SourceRunner::Drain); }

void TaskGraph::BeginBarrier() {
  for (NodeId node = 0; node < runners_.size(); ++node) {
    runners_[node]->BeginBarrier();
    ready_.insert(node);
  }
}

bool TaskGraph::has_passed_barrier() const {
  return std::ranges::all_of(runners_, &NodeRunner::has_passed_barrier);
}

void TaskGraph::EndBarrier() {
  for (GatePair& gate : gates_) gate.input.Resume();
  for (NodeId node = 0; node < runners_.size(); ++node) {
    runners_[node]->EndBarrier();
    ready_.insert(node);
  }
}

size_t TaskGraph::CountNews() const {
  const auto streams = std::span(sources_).subspan(graph_.scan_count());
  size_t pauses = 0;
  for (const SourceRunner* source : streams) pauses += source->pause_count();
  return pauses + std::ranges::count_if(streams, &SourceRunner::is_drained) +
         std::ranges::count_if(last_operators_, &OperatorRunner::has_ended) +
         std::ranges::count_if(sinks_, &SinkRunner::has_ended);
}

void TaskGraph::Report(TaskReport& report) {
  for (const std::unique_ptr<NodeRunner>& runner : runners_) runner->Report(report);
}

}  // namespace inlet
