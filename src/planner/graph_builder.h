#pragma once

#include <map>
#include <string>
#include <vector>

#include "operators/aggregate/aggregate.h"
#include "operators/join/hash_join.h"
#include "operators/over/over.h"
#include "operators/sort/sort.h"
#include "planner/planning.h"
#include "planner/stream.h"
#include "planner/streaming/lineage.h"
#include "runtime/api/job_graph.h"

namespace inlet::planner {

/// A placement says how one step of a bounded query runs.
struct Placement {
  /// The step's name in the script, for messages: `GROUP BY`.
  std::string name;
  /// A serial step runs in one task, and so does every step that feeds it. It therefore sees its
  /// rows in the same order at any parallelism.
  bool is_serial = false;
};

/// A graph builder adds the operators of one job, with the scans and exchanges that feed them. Each
/// method takes the operator's inputs, and returns the chain of its result.
class GraphBuilder {
 public:
  explicit GraphBuilder(const Planning& planning) : planning_(planning), lineages_(planning) {}

  Result<Chain> AddValues(std::vector<Expressions> rows);
  /// The changes are read in one task, since they must be applied in order.
  Result<Chain> AddFinalRows(Stream changes, std::vector<int> key, bool unique);
  Result<Chain> AddAggregate(const Placement& where, Stream input, AggregateSpec spec);
  Result<Chain> AddOver(const Placement& where, Stream input, OverSpec spec);
  Result<Chain> AddJoin(const Placement& where, Stream left, Stream right, JoinSpec spec);
  Result<Chain> AddSort(const Placement& where, Stream input, SortSpec spec);
  Result<Chain> AddLimit(const Placement& where, Stream input, int64_t offset,
                         std::optional<int64_t> limit);

  /// Adds a continuous step's operator over bounded input, which one task runs in order.
  Result<Chain> AddInOrder(OperatorNode node, std::vector<Stream> inputs);
  /// Adds an operator on a stream, with an exchange of each input by its key. The rest of the query
  /// finds it under `instance`.
  Result<Chain> AddKeyed(OperatorNode node, std::vector<Stream> inputs,
                         const std::vector<std::vector<int>>& keys, const std::string& instance);
  std::optional<Chain> FindShared(const std::string& instance) const;
  Result<Chain> AddWatermarkReader(OperatorFactory factory, Stream input);
  /// Each task looks up the keys of the rows that it has.
  Result<Chain> AddLookupJoin(const Placement& where, LookupJoinSpec spec, Stream input,
                              bool is_bounded);
  /// Adds a LIMIT that ends a stream's job.
  Stream AddStreamLimit(Stream input, int64_t limit);

  /// Leads a query's result to its sink, and returns all its chains that start at a source. No
  /// later query shares its operators, since that one may start from other positions.
  std::vector<Chain> EndQuery(Stream result, size_t sink);

  LineageCache& lineages() { return lineages_; }
  JobGraph Finish() && { return std::move(graph_); }

 private:
  /// This is the order in which an operator selects its inputs.
  enum class InputOrder { kFirstFirst, kLastFirst };

  /// Adds the node, which has one partitioning for each of the inputs.
  Result<Chain> Add(const Placement& where, OperatorNode node, std::vector<Stream> inputs,
                    InputOrder order = InputOrder::kFirstFirst);
  /// Returns one chain with the rows of all, one after the other.
  Result<Chain> Concatenate(const Placement& where, Stream stream);
  /// Makes the chain an edge to the target, and a source of its scan if it has one.
  Status Connect(const Placement& where, Chain& chain, Target target);
  Chain AddOnStream(OperatorNode node, std::vector<Stream> inputs);
  void Lead(Stream stream, Target target);

  const Planning& planning_;
  LineageCache lineages_;
  /// These belong to the query that is being added.
  std::vector<Chain> source_chains_;
  std::map<std::string, size_t> shared_;
  JobGraph graph_;
  std::map<const ScannedTable*, size_t> split_groups_;
};

}  // namespace inlet::planner
