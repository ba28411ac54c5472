// From a table of the catalog to the source that reads it. Columns are given by their positions in
// the table.
#pragma once

#include <memory>
#include <vector>

#include "planner/bind/table_expressions.h"
#include "planner/planning.h"

namespace inlet::planner {

/// A scanned table is a table with its hints. All scans of it in a statement share one.
struct ScannedTable {
  TableContext context;
  /// A looked-up table has no source. To the plan it is bounded, and has only inserts.
  bool is_looked_up = false;
  /// This many of the last columns were added on the source's server, or for `key`. No query can
  /// name them.
  size_t added_columns = 0;
  /// After the table's own columns come the fields that PushDownFields has added.
  TableExpressions expressions;

  // Set by ConnectTable.
  const Connector* connector = nullptr;
  SourceInfo traits;
  /// A change finds its row by these columns, which a delete has too. There may be none.
  std::vector<int> key;
  /// This says whether a change may come twice.
  bool repeats_changes = false;
  /// This marks the copy of a table that `offers_inserts`, and is read so.
  bool only_inserts = false;
  /// These expressions make each column from what the source gives, where metadata has the
  /// connector's own types.
  Expressions from_source;

  const TableDefinition& definition() const { return context.table.definition; }
  std::string name() const { return context.table.name.name.ToString(); }
  /// Returns whether only the key tells which rows the changes leave.
  bool is_applied_by_key() const { return traits.omits_old_rows || repeats_changes; }
  std::vector<int> PositionsOf(const std::vector<std::string>& names) const;
};

Result<TableContext> MakeTableContext(const Planning& planning, ResolvedTable table,
                                      const Properties& hints);
/// Returns what the connector says of a METADATA column's key.
Result<MetadataKey> FindMetadata(const Connector& connector, const TableContext& context,
                                 const Column& column);
/// Finds the table's connector, which checks its options.
Status ConnectTable(const Planning& planning, ScannedTable& table);

/// Fills in what these scans of a table ask of it, for values that are made from what its source
/// gives. Returns the positions of the columns in the source's order.
Result<ColumnIds> RequestScans(const Planning& planning, const std::vector<const Scan*>& scans,
                               Expressions& values, ScanRequest& request);

enum class WatermarkUse { kNone, kForSinks, kForOperators };

/// Plans one read for all these scans of a table, with a branch for each that gives its columns and
/// then any row kind.
Result<SourcePlan> OpenScans(const Planning& planning, const std::vector<const Scan*>& scans,
                             WatermarkUse use);
/// Returns the transform that picks the columns at `positions` from a batch of those at `held`.
Result<TransformPtr> PickColumns(const ScannedTable& table, const ColumnIds& held,
                                 const std::vector<int>& positions, bool with_kind);

}  // namespace inlet::planner
