#pragma once

#include <optional>
#include <string_view>

#include "connectors/hudi/source/scan.h"
#include "hudi/files/schema.h"
#include "hudi/timeline/timeline.h"

namespace inlet::hudi::source {

/// A TableState is the stored table at one moment.
struct TableState {
  /// What old writers left out of hoodie.properties is filled in from the DDL.
  Table table;
  Timeline timeline;
  /// Nothing for an old table without a commit.
  std::optional<TableSchema> schema;

  /// Returns nothing if there is no table.
  static Result<std::optional<TableState>> Find(const Scan& scan);
  static Result<TableState> Load(const Scan& scan);

  /// Returns the data column, or null if the table has none of this name.
  const Field* FindColumn(std::string_view name) const;
};

/// Checks the declared columns and the kind of query against the table.
Status CheckScan(const Scan& scan, const TableState& state);

}  // namespace inlet::hudi::source
