#pragma once

#include "planner/bind/binder.h"

namespace inlet::planner {

/// A pattern scope binds what MEASURES and DEFINE say of the rows of a match.
class PatternScope {
 public:
  virtual ~PatternScope() = default;
  /// Returns a column that stands for the expression's value, or null if it navigates to no row.
  virtual Term Bind(const sql::Expr& expr) = 0;
};

Result<Relation> BindMatchRecognize(const Environment& environment,
                                    const sql::MatchRecognize& syntax, const Span& span);

}  // namespace inlet::planner
