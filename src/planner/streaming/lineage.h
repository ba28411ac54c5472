#pragma once

#include <map>
#include <string>

#include "planner/planning.h"

namespace inlet::planner {

/// A lineage has digests of how a step's rows and columns are computed. They depend on no column's
/// number, name or position, nor on the steps above, so they change only with the meaning.
///
/// Checkpoints hold these digests, so the texts that they are made of must never change.
struct Lineage {
  /// For a continuous step this is the fingerprint of its state.
  std::string rows;
  std::map<ColumnId, std::string> columns;
  /// This stands for the names of the tables that the step reads.
  std::string tables;
  /// This also tells tables and options apart, so steps that share it can share an operator.
  std::string instance;

  /// Returns the columns in the order in which state holds them.
  ColumnIds Sorted(ColumnIds ids) const;
};

/// A lineage cache works out the lineage of each node once. The nodes must be pruned, and outlive
/// it.
class LineageCache {
 public:
  explicit LineageCache(const Planning& planning) : planning_(planning) {}

  const Lineage& Of(const Node& node);
  /// Returns the columns by which a continuous step finds an input's retracted rows, if it has any.
  ColumnIds IdentityOf(const Node& node, size_t input);

 private:
  const Planning& planning_;
  std::map<const Node*, Lineage> known_;
};

}  // namespace inlet::planner
