#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "operators/aggregate/row_aggregator.h"
#include "operators/keyed/keyed_operator.h"
#include "operators/match/pattern.h"

namespace inlet {

/// A run is a match, or the start of one. The rows of a key are numbered, and a run's follow each
/// other.
struct Run {
  int64_t first_row = 0;
  int64_t first_time = 0;
  /// Each variable that the run has come to has taken this many rows.
  std::vector<int64_t> counts;

  /// Returns the first row of a variable, or of the whole run, and the row after the last.
  std::pair<int64_t, int64_t> RowsOf(std::optional<size_t> variable) const;
};

/// A navigator keeps the rows that runs refer to, and gives the values of navigations over them.
class Navigator {
 public:
  explicit Navigator(const OperatorState& state);

  /// Returns the rows of a batch in the form that Put takes: each column with its length.
  static std::vector<std::string> Pack(InputRows& rows, size_t columns);

  /// Sets the row that is being matched. Its bytes must stay valid until the next call.
  void SetCurrent(int64_t number, std::string_view row) { current_ = {number, row}; }
  void KeepCurrent(StateKey key) { rows_.Put(key, OrderedBytes(current_.first), current_.second); }
  void ForgetBefore(StateKey key, int64_t number);

  void Append(const Navigation& navigation, StateKey key, const Run& run, int64_t time,
              std::string* out);

 private:
  std::string_view ValueOf(StateKey key, int64_t row, int column);
  void AppendAggregate(const Navigation& navigation, StateKey key, const Run& run,
                       std::string* out);

  MapTable& rows_;
  MapTable& values_;
  int64_t& sequence_;
  std::pair<int64_t, std::string_view> current_ = {-1, {}};
};

}  // namespace inlet
