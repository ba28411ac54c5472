// These are the parts that the specs of all operators on streams share. Columns are given by
// position.
#pragma once

#include <optional>
#include <vector>

#include "base/units.h"
#include "types/type.h"

namespace inlet {

/// A keyed input describes the batches of one input, all of whose rows with one key reach one task.
struct KeyedInput {
  /// The row kind of a changelog follows these.
  Fields columns;
  bool is_changelog = false;
  std::vector<int> key;
  /// These columns find the row that a retraction takes back. Without any, all columns do.
  std::vector<int> identity;
  /// The state of its rows expires this long after it was written. 0 means never.
  Duration ttl{0};

  Fields KeyColumns() const {
    Fields fields;
    for (const int position : key) fields.push_back(columns[position]);
    return fields;
  }
};

/// A mini-batch holds an operator's changes back, and then gives one for each key.
struct MiniBatch {
  Duration latency{0};
  int64_t rows = 0;
  /// This is set if the rows have an event time, which the watermark must not overtake.
  bool ends_at_watermarks = false;
};

/// A change output says in what form an operator gives its rows.
struct ChangeOutput {
  bool is_changelog = false;
  /// This is false if every reader replaces rows by the operator's key.
  bool has_old_rows = true;
  std::optional<MiniBatch> mini_batch;
};

enum class TimeDomain { kEventTime, kProcessingTime };

inline Fields operator+(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace inlet
