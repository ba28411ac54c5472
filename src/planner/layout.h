#pragma once

#include <unordered_map>
#include <vector>

#include "planner/planning.h"

namespace inlet::planner {

/// A layout says where numbered columns are in a batch.
class Layout {
 public:
  explicit Layout(const ColumnIds& ids) {
    for (int position = 0; position < std::ssize(ids); ++position) {
      positions_.emplace(ids[position], position);
    }
  }

  int operator()(ColumnId id) const { return positions_.at(id); }

  std::vector<int> operator()(ColumnIds ids) const {
    for (ColumnId& id : ids) id = (*this)(id);
    return ids;
  }

  Term operator()(const ExpressionPtr& value) const {
    return ReplaceColumns(value, [&](const Expression& column) {
      return MakeColumn((*this)(column.column()), column.type(), column.name());
    });
  }

  /// Returns the transform that gives the values from such batches.
  Result<TransformPtr> Project(Expressions values, const std::vector<std::string>& names) const {
    for (ExpressionPtr& value : values) {
      ARROW_ASSIGN_OR_RAISE(value, (*this)(value));
    }
    return MakeProject(std::move(values), names);
  }

  Result<TransformPtr> Project(const Expressions& values) const {
    return Project(values, std::vector<std::string>(values.size()));
  }

 private:
  std::unordered_map<ColumnId, int> positions_;
};

inline AggregateCall Renumber(AggregateCall call, const Layout& at) {
  call.argument = at(call.argument);
  if (call.filter) call.filter = at(*call.filter);
  return call;
}

inline std::vector<SortColumn> Renumber(std::vector<SortColumn> order, const Layout& at) {
  for (SortColumn& key : order) key.column = at(key.column);
  return order;
}

}  // namespace inlet::planner
