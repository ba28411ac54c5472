#pragma once

#include <optional>

#include "operators/join/join_spec.h"
#include "operators/lookup/lookup_table.h"
#include "runtime/api/operator.h"

namespace inlet {

/// A lookup retry asks again for the keys that have no row.
struct LookupRetry {
  Duration delay{0};
  /// This many attempts follow the first.
  int64_t attempts = 0;
};

/// These say what a lookup join makes of its input's row kinds. The table may have
/// changed since a row came, so a second lookup need not find what a retraction must take back.
enum class LookupChanges {
  kNone,
  /// The reader finds rows by left columns alone. An update or a delete that an inner join would
  /// drop becomes a delete, with NULL for the table's columns.
  kByLeftKey,
  /// MakeRetractionReplay follows. Each input row gives at least one row, with a MatchPlace.
  kReplayed,
};

/// A match place says where a row stands among those that one left row has given.
enum class MatchPlace : int8_t { kNoMatch, kFirst, kFurther };

struct LookupJoinSpec {
  LookedUpTable table;
  /// An outer join pads a row that has no match.
  bool is_outer = false;
  /// The row kind of a changelog follows these.
  Fields left_columns;
  /// These give the table's keys from a left row, in the table's types.
  Expressions left_keys;
  /// The condition reads the left columns and then the table's values. It may be null.
  ExpressionPtr condition;
  LookupChanges changes = LookupChanges::kNone;
  /// In a stream of upserts, an insert may be an update.
  bool inserts_may_replace = false;
  LookupRetry retry;
};

/// Makes a join of each row with what the table holds for its key now. It keeps no state, and the
/// order of its input. A result has the left columns, the table's values, any MatchPlace and any
/// row kind.
Result<OperatorFactory> MakeLookupJoin(LookupJoinSpec spec);

}  // namespace inlet
