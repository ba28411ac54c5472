#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "functions/expression.h"
#include "operators/join/join_table.h"
#include "runtime/api/lookup.h"
#include "runtime/api/operator.h"

namespace inlet {

/// A looked-up table is the right side of a lookup join. Its expressions read the rows that the
/// connector gives.
struct LookedUpTable {
  /// The name is for messages.
  std::string name;
  Lookup lookup;
  /// Each key is a column.
  Expressions keys;
  /// The join sees only the rows that meet the filter, which may be null.
  ExpressionPtr filter;
  Expressions values;

  /// Returns the types of the rows that the join sees: the keys, and then the values.
  Fields JoinedColumns() const;
  /// Returns such rows for those of the connector, whose keys are `row_keys`.
  Result<BatchPtr> Prepare(const arrow::RecordBatch& rows,
                           const arrow::ArrayVector& row_keys) const;
  /// Returns the positions of the keys in such rows.
  std::vector<int> KeyPositions() const;
};

/// Returns whether a row's key has a NULL, and so matches nothing.
bool HasNull(const arrow::ArrayVector& keys, int64_t row);

/// A lookup table is one task's way to the rows of a looked-up table.
class LookupTable {
 public:
  /// A doubted miss is asked again, whatever a cache says.
  enum class Misses { kTrusted, kDoubted };

  virtual ~LookupTable() = default;
  /// Returns prepared rows, among which are all that have one of these keys. Returns null after a
  /// step of long work, and must then be called again.
  virtual Result<std::shared_ptr<const JoinTable>> Find(const arrow::RecordBatch& keys,
                                                        Misses misses) = 0;
};

using LookupTableFactory =
    std::function<Result<std::unique_ptr<LookupTable>>(const OperatorContext&)>;

/// These take a table whose lookup is of their kind.
LookupTableFactory MakeKeyedTable(LookedUpTable table);
LookupTableFactory MakeReloadedTable(LookedUpTable table);

}  // namespace inlet
