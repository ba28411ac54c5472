#pragma once

#include <string>
#include <vector>

#include "types/batch.h"

namespace inlet {

/// A scan condition is what every row that a query wants from a table meets. A source may use any
/// part of it to read less, since rows are filtered again afterwards. So it may give too many rows,
/// but never too few: strings compare by their bytes, whatever the table's collation.
struct ScanCondition {
  enum class Kind {
    kAnd,
    kOr,
    kIsNull,
    kIsNotNull,
    kEqual,
    kNotEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
  };

  /// An AND without operands always holds.
  Kind kind = Kind::kAnd;
  std::vector<ScanCondition> operands;
  /// The other kinds test this physical column.
  std::string column;
  /// A comparison has one value here, which is not NULL and has the column's type.
  ArrayPtr value;
};

}  // namespace inlet
