#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "catalog/catalog_manager.h"
#include "connectors/connector.h"
#include "runtime/api/abilities/schema_evolution.h"
#include "runtime/job_plan.h"
#include "sql/ast.h"
#include "types/time_zone.h"

namespace inlet {

/// Planning looks names up in the catalogs, and touches no data file and no broker.
struct PlanContext {
  CatalogManager& catalogs;
  const ConnectorRegistry& connectors;
  const Properties& settings;
  std::shared_ptr<Storage> storage;
  bool dry_run = false;
  /// These are set when a running job is planned again.
  AddedColumns added_columns = {};
};

struct QueryPlan {
  Fields columns;
  /// Every branch leads to sink 0, which the caller adds.
  JobPlan job;
  /// Whether batches end with the row kind.
  bool changelog = false;
};

/// Plans the INSERTs as one job. A table that several branches read is read once, and INSERTs into
/// one table share its sink.
Result<JobPlan> PlanInserts(const std::vector<const sql::Insert*>& inserts, PlanContext& context);
Result<QueryPlan> PlanQuery(const sql::Query& query, PlanContext& context);

/// Returns the text of EXPLAIN: the plan as a tree, after pruning, and perhaps each step's
/// changelog mode.
Result<std::string> ExplainInserts(const std::vector<const sql::Insert*>& inserts,
                                   PlanContext& context, bool with_modes);
Result<std::string> ExplainQuery(const sql::Query& query, PlanContext& context, bool with_modes);

/// Returns the columns of a query, for CREATE VIEW and CREATE TABLE AS.
Result<Fields> QueryColumns(const sql::Query& query, PlanContext& context);

/// The parts of a table that a statement has just written, so that errors can point into it.
struct TableSyntax {
  /// By column name.
  std::map<std::string, sql::ExprPtr> computed_columns;
  std::optional<sql::WatermarkDefinition> watermark;
};

/// Checks the computed columns and the watermark, and fills in their types. An expression that
/// `syntax` lacks is parsed from the definition's text.
Status ResolveTableExpressions(TableDefinition& table, const TableSyntax& syntax,
                               PlanContext& context);

/// The session settings that planning reads.
const OptionList& PlannerSettings();
/// `table.local-time-zone`.
Result<TimeZone> SessionTimeZone(const Properties& settings);
/// Whether `execution.runtime-mode` is batch.
Result<bool> IsBatchMode(const Properties& settings);

}  // namespace inlet
