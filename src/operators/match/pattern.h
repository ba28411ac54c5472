// These describe a MATCH_RECOGNIZE. As in Flink, a pattern is a sequence of variables, each of
// which takes some consecutive rows. Columns are given by position.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "functions/aggregates/aggregate_call.h"
#include "functions/expression.h"

namespace inlet {

/// A navigation gives one value from the rows of a match.
struct Navigation {
  enum class Kind {
    /// These two give `call.argument` of the row that is `offset` from the first or the last.
    kFirst,
    kLast,
    kAggregate,
    /// This gives the time at which the match was found.
    kTime,
  };

  Kind kind = Kind::kLast;
  /// It sees the rows of this variable, or else all.
  std::optional<size_t> variable;
  int64_t offset = 0;
  /// The call's type is the value's.
  AggregateCall call;

  bool operator==(const Navigation&) const = default;
};

struct PatternVariable {
  std::string name;
  int64_t least = 1;
  int64_t most = 1;
  /// A greedy variable that repeats lets no later one have a row that it could take itself.
  bool is_greedy = true;
  /// The condition reads one column for each navigation. If it is null, the variable takes any row.
  ExpressionPtr condition;
  std::vector<Navigation> navigations;
};

/// A skip says which rows may start another match after one has been found.
struct MatchSkip {
  enum class Kind { kToNextRow, kPastLastRow, kToFirst, kToLast };

  Kind kind = Kind::kToNextRow;
  size_t variable = 0;
};

struct Pattern {
  std::vector<PatternVariable> variables;
  /// A match's last row is less than this many milliseconds after its first.
  std::optional<int64_t> within;
  MatchSkip skip;
  std::vector<Navigation> measures;
};

}  // namespace inlet
