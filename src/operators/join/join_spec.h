#pragma once

#include <vector>

#include "base/status.h"
#include "functions/expression.h"
#include "types/type.h"

namespace inlet {

inline constexpr int kLeftInput = 0;
inline constexpr int kRightInput = 1;

enum class JoinKind {
  kInner,
  kLeft,
  kRight,
  kFull,
  /// A left join in which a second match is an error: a subquery used as a value.
  kSingle,
  /// Each left row once, followed by whether it has a match.
  kMark,
};

struct JoinSpec {
  JoinKind kind = JoinKind::kInner;
  /// Rows match if these columns are equal and not NULL. Each pair has one Arrow type.
  std::vector<int> left_keys;
  std::vector<int> right_keys;
  /// The rest of the condition, over the left columns and then the right. May be null.
  ExpressionPtr condition;
  Fields left_columns;
  Fields right_columns;
  Span span;
};

}  // namespace inlet
