// These transforms keep no state, and so can run on a stream. Columns are given by position.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "functions/expression.h"
#include "runtime/api/transform.h"

namespace inlet {

/// Gives one column for each expression. A plain column is passed on without a copy, and equal
/// expressions are evaluated once.
TransformPtr MakeProject(Expressions expressions, const std::vector<std::string>& names);

/// Gives the `kept` columns of the rows where `condition` is true.
TransformPtr MakeFilter(ExpressionPtr condition, std::vector<int> kept);

struct NotNullSpec {
  /// The table's name, for the error.
  std::string table;
  std::vector<int> columns;
  /// Whether a row with a NULL in one of them is dropped. If not, it is an error.
  bool drop = false;
};
TransformPtr MakeNotNullCheck(NotNullSpec spec);

/// Fails on a row whose event time is NULL. `feature` is what needs the time, for the error.
TransformPtr MakeEventTimeCheck(int time, std::string feature);

/// An UNNEST gives one row for each element of an array, a map or a multiset: the `kept` columns,
/// the element (of a map, a row of key and value), and its INT position from 1.
struct UnnestSpec {
  int collection = 0;
  bool is_multiset = false;
  /// Whether a row without elements is kept, with NULLs.
  bool outer = false;
  std::vector<int> kept;
};
TransformPtr MakeUnnest(UnnestSpec spec);

/// A shape describes windows of time, in milliseconds. One starts every `slide`, counted from
/// `offset`. It ends after each `step` up to `size`: TUMBLE has all three equal, HOP a shorter
/// slide, and CUMULATE a shorter step.
struct WindowShape {
  int64_t size = 0;
  int64_t slide = 0;
  int64_t step = 0;
  int64_t offset = 0;
};

/// Gives each row once for each window that holds its `time`, a TIMESTAMP(3), followed by the
/// window's start and end. A row without a time is in no window.
TransformPtr MakeAssignWindows(int time, WindowShape shape);

}  // namespace inlet
