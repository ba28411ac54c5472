#pragma once

#include <map>

#include "planner/planning.h"

namespace inlet::planner {

/// A flat table is the right input of a lookup join, as expressions over the columns of its scan.
/// So the join can compute them for just the rows that it has matched.
struct FlatTable {
  /// REQUIRES: the plan is a scan under computations and filters.
  static Result<FlatTable> Of(const Planning& planning, const Node& node);

  /// Returns the value with each of the input's columns written out.
  Term Flatten(const ExpressionPtr& value) const;
  /// Returns a value of the scan's columns as one of the table's, by position.
  Term ByPosition(const ExpressionPtr& value) const;

  const Node* scan = nullptr;
  /// These are the operands of the filters, from the lowest.
  Expressions conditions;
  std::map<ColumnId, ExpressionPtr> columns;
};

}  // namespace inlet::planner
