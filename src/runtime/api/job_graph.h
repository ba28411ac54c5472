// The job graph says what every task of a job runs. It is immutable, and all tasks share it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/api/abilities/row_tags.h"
#include "runtime/api/lookup.h"
#include "runtime/api/operator.h"
#include "runtime/api/router.h"
#include "runtime/api/sink.h"
#include "runtime/api/source.h"
#include "runtime/api/transform.h"

namespace inlet {

/// A target is one input of an operator, or a sink.
struct Target {
  enum class Kind { kOperator, kSink };

  static Target Operator(size_t index, int input = 0) { return {Kind::kOperator, index, input}; }
  static Target Sink(size_t index) { return {Kind::kSink, index}; }
  bool is_sink() const { return kind == Kind::kSink; }

  Kind kind = Kind::kSink;
  /// The position in JobGraph::operators or JobGraph::sinks.
  size_t index = 0;
  int input = 0;
};

/// An edge takes a node's rows through some transforms to a target. Several may share a target.
struct Edge {
  Target to;
  TransformChain transforms;
  /// An edge from a source takes only the batches with this SplitBatch::table.
  size_t table = 0;
  /// A sink stores this tag with the rows that come along the edge.
  RowTag tag = 0;
};

/// A partitioning says which tasks get the rows of an input. Any but kForward is an exchange.
struct Partitioning {
  enum class Kind {
    /// Rows stay in their task.
    kForward,
    /// The router sends each row to one task.
    kRouted,
    /// Every task gets every row.
    kBroadcast,
  };

  static Partitioning Routed(RouterFactory router) { return {Kind::kRouted, std::move(router)}; }

  Kind kind = Kind::kForward;
  RouterFactory router;
};

/// An emission says when a source sends its watermark to operators.
enum class WatermarkEmission {
  kPeriodic,
  /// These two have the effect of a watermark after every row. The first sends only those that make
  /// a row late, which is all that most operators can tell.
  kBeforeLateRows,
  kAfterEveryRow,
};

/// The splits of the sources in one group wait while they are more than `max_drift` ahead of the
/// slowest.
struct WatermarkAlignment {
  std::string group;
  Duration max_drift{0};
};

/// A source node reads one source. The coordinator deals its splits out among the tasks.
struct SourceNode {
  /// The table's name, for messages.
  std::string table;
  std::shared_ptr<const Source> source;
  /// These run once for all edges, and make the computed columns.
  TransformChain prelude;
  /// This makes each row's watermark from the prelude's rows, and then its event time if `emission`
  /// needs that. It is null if the table has no watermark.
  TransformPtr watermark;
  bool watermark_is_instant = false;
  /// The table's `scan.watermark.idle-timeout`, which beats the session's.
  std::optional<Duration> idle_timeout;
  WatermarkEmission emission = WatermarkEmission::kPeriodic;
  std::optional<WatermarkAlignment> alignment;
  std::vector<Edge> outputs;

  /// A scan feeds a bounded query, so no checkpoint keeps its positions.
  bool is_scan = false;
  /// Scans with the same number read the same splits, so that they agree on where a table ends.
  std::optional<size_t> split_group;
  /// A single source is read by task 0 alone, which keeps the order of its splits.
  bool is_single = false;
  /// Whether the reader may hand work to other tasks. All its edges then lead to sinks.
  bool has_workers = false;
};

/// State traits describe an operator whose state checkpoints keep.
struct StateTraits {
  /// Stored state fits an operator with the same fingerprint, in every release.
  std::string fingerprint;
  /// This says that the state gains keys or rows for good, unless it is given a TTL.
  bool only_grows = false;
};

struct OperatorNode {
  /// The part of the statement that it computes, for messages: `GROUP BY`.
  std::string name;
  OperatorFactory factory;
  std::vector<Partitioning> inputs;
  std::vector<Edge> outputs;
  /// A single operator has one instance, in task 0, which gets all rows of all its inputs.
  bool is_single = false;
  /// An operator of a bounded query has ended before any barrier is sent.
  bool is_bounded = false;
  std::optional<StateTraits> state;
  /// These say whether its rows wait for the watermark, or can be late, and whether windows do.
  bool awaits_watermarks = false;
  bool has_windows = false;
  /// A lookup join has its table here too, for a dry run to try.
  std::optional<Lookup> lookup;
};

struct SinkNode {
  std::string table;
  std::shared_ptr<const Sink> sink;
  Partitioning input;
  /// The Attempt::job_id that its writers know.
  std::string job_id;
  /// This says that one of its sources is taking a new snapshot; see SupportsRowTags.
  bool expects_sweep = false;
};

/// A job graph has no cycle: an operator's edges lead only to later operators and to sinks.
struct JobGraph {
  /// The scans come first.
  std::vector<SourceNode> sources;
  /// A task reads the scans one at a time, in this order, so only one has a reader open. Operators
  /// must select their inputs in the same order.
  std::vector<size_t> scan_order;
  std::vector<OperatorNode> operators;
  std::vector<SinkNode> sinks;
  /// The sink that takes the rejected records, if there is one. No edge leads to it.
  std::optional<size_t> dead_letters;

  size_t scan_count() const;
  /// Returns the edges that leave a source or an operator, in that order.
  std::vector<const Edge*> Edges() const;
  /// Returns the operators that the rows for a target reach. Each has bit i set if they reach its
  /// input i.
  std::map<size_t, int> OperatorsFrom(const Target& target) const;
  /// Returns the sink that an operator with StateTraits leads to. It has just one.
  size_t SinkOf(size_t index) const;
  bool KeepsState() const;
  bool AwaitsWatermarks() const;
  /// Returns whether tasks send each other anything, if there are several.
  bool HasExchange() const;
};

}  // namespace inlet
