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
  explicit GraphBuilder(const Planning& planning) : planning_(planning) {}

  Result<Chain> AddValues(std::vector<Expressions> rows);
  /// The changes are read in one task, since they must be applied in order.
  Result<Chain> AddFinalRows(Stream changes, std::vector<int> key, bool unique);
  Result<Chain> AddAggregate(const Placement& where, Stream input, AggregateSpec spec);
  Result<Chain> AddOver(const Placement& where, Stream input, OverSpec spec);
  Result<Chain> AddJoin(const Placement& where, Stream left, Stream right, JoinSpec spec);
  Result<Chain> AddSort(const Placement& where, Stream input, SortSpec spec);
  Result<Chain> AddLimit(const Placement& where, Stream input, int64_t offset,
                         std::optional<int64_t> limit);

  /// Adds a LIMIT between the branches of a stream and sink 0, and returns its input.
  Target AddStreamLimit(int64_t limit);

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

  const Planning& planning_;
  JobGraph graph_;
  std::map<const ScannedTable*, size_t> split_groups_;
};

}  // namespace inlet::planner
