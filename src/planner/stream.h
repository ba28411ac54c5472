#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "planner/plan.h"
#include "runtime/api/job_graph.h"

namespace inlet::planner {

/// A table scan is one source of a bounded query: its number in the graph, and the table it reads.
struct TableScan {
  size_t source = 0;
  const ScannedTable* table = nullptr;
};

/// A chain is the rows of one scan or one operator, after some transforms. It becomes an edge of
/// the job graph once it is known where it leads.
struct Chain {
  std::optional<Scan> scan;
  /// Without a scan, this operator gives the rows. Its sources are listed in the order of the
  /// script, and again in the order in which they are read.
  size_t result = 0;
  std::vector<TableScan> scans;
  std::vector<size_t> scan_order;
  /// The operator is on a stream, so checkpoints keep the positions of the sources that feed it.
  bool is_continuous = false;
  TransformChain transforms;
  /// A chain from a source that leads to such an operator has its input here.
  std::optional<Target> via;
};

/// A stream is the union of some chains whose batches have the same columns.
struct Stream {
  std::vector<Chain> chains;
  /// Those of a changelog include Columns::kRowKind.
  ColumnIds columns;

  bool changelog() const { return std::ranges::count(columns, Columns::kRowKind) > 0; }
  void Add(const TransformPtr& transform) {
    for (Chain& chain : chains) chain.transforms.push_back(transform);
  }
};

}  // namespace inlet::planner
