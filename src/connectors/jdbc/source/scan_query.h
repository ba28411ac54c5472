#pragma once

#include <optional>
#include <string>

#include "base/json_codec.h"
#include "connectors/jdbc/jdbc_table.h"

namespace inlet::jdbc {

/// A scan range is the rows that one split reads. Without either bound, that is all of them.
struct ScanRange {
  std::string column;
  /// The range has the values from this one on. Without it, the range has NULL too.
  std::optional<int64_t> from;
  /// The range has the values below this one.
  std::optional<int64_t> to;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(ScanRange, column, from, to)
};

/// A scan is what a query needs from a table.
struct Scan {
  JdbcTable table;
  Fields columns;
  ScanCondition condition;
};

struct ScanQuery {
  std::string sql;
  /// This has one row, with a column for each placeholder.
  BatchPtr values;
};

/// Returns the SELECT of a range. It has only those parts of the condition by which the database,
/// with its own types and collations, drops no row that Inlet would keep.
Result<ScanQuery> MakeScanQuery(const Scan& scan, const StoredTable& stored,
                                const ScanRange& range);

}  // namespace inlet::jdbc
