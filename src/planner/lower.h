// From a pruned plan to what the runtime runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/planning.h"

namespace inlet::planner {

/// The rows of one scan or one bounded query, after some stateless steps.
struct Pipeline {
  std::optional<Scan> scan;
  /// Without a scan: the query, and the tables that it reads.
  BoundedQuery query;
  std::vector<QueryInput> inputs;
  TransformChain operators;
  /// Whether a step drops or multiplies rows by a column outside the scanned table's key.
  bool filters_values = false;
};

/// Pipelines whose batches have the same columns.
struct Flow {
  std::vector<Pipeline> pipelines;
  /// Those of a change stream include Columns::kRowKind.
  ColumnIds columns;

  bool changelog() const;
  void Add(const TransformPtr& step);
};

/// With `final_rows`, a change stream gives the rows that are left at its end, and must have one.
Result<Flow> Lower(const Planning& planning, const Node& node, bool final_rows);

/// Makes the flow's batches the values, under these names, and then with `changelog` the row kind.
Status Project(const Planning& planning, Flow& flow, Expressions values,
               std::vector<std::string> names, bool changelog);

/// The first scan of a table that never ends, or null.
const Node* FindUnboundedScan(const Node& node);

}  // namespace inlet::planner
