#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/api/job_graph.h"
#include "runtime/exchange/output_gate.h"
#include "runtime/task/sink_runner.h"

namespace inlet {

/// A node's output sends what the node gives along all its edges, in one task.
class NodeOutput {
 public:
  /// This gets each row that a transform fails on or a sink cannot hold, by its place in the batch.
  using RejectRow = std::function<Status(int64_t row, const Status& error)>;

  /// `sink` is null unless the edge leads to one. `error_context` goes before a transform's errors.
  /// The edge, the gate and the sink must outlive the output.
  void AddEdge(const Edge& edge, OutputGate& gate, SinkRunner* sink, std::string error_context);

  /// Sends the rows of one table along that table's edges. `kinds` is null unless they are changes.
  Status SendRows(const BatchPtr& rows, size_t table, const RowKind* kinds,
                  const RejectRow& reject);
  /// Only operators get watermarks. A sink's committer gets its own from the coordinator.
  void SendWatermark(Watermark watermark);
  void SendBarrier();
  void SendEnd();

  /// Returns whether the node may send a batch now. If not, a credit or `pause` is awaited.
  bool is_available() const;
  /// Returns how long the rate limits hold the node back.
  Duration pause() const;
  /// Returns whether no node needs these rows any more.
  bool is_closed() const;

  /// A mark stands for all rows sent so far.
  using Mark = std::vector<std::vector<int64_t>>;
  Mark MakeMark() const;
  bool HasDelivered(const Mark& mark) const;

 private:
  struct Port {
    const Edge* edge;
    OutputGate* gate;
    size_t producer;
    SinkRunner* sink;
    std::string error_context;

    RateLimiter* rate_limiter() const { return sink != nullptr ? sink->rate_limiter() : nullptr; }
    Result<BatchPtr> Compute(const BatchPtr& rows) const;
    Status Send(const BatchPtr& rows) const;
  };

  std::vector<Port> ports_;
};

}  // namespace inlet
