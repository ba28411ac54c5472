#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "planner/planner.h"
#include "sql/ast.h"
#include "statements/result.h"

namespace inlet {

/// Runs a statement that reads or changes the catalogs: any of sql::Statement's from
/// CreateCatalog on. For CREATE TABLE AS, use CreateTableAs.
Result<StatementResult> RunCatalogStatement(const sql::Statement& statement, PlanContext& context);

/// Creates or replaces the table of a CreateTable that has a query, and returns the INSERT that
/// fills it; or nothing, if Hive's IF NOT EXISTS found the table.
Result<std::optional<sql::Insert>> CreateTableAs(const sql::Statement& statement,
                                                 PlanContext& context);
/// Returns the INSERT of CreateTableAs, without creating the table.
sql::Insert InsertThatFills(const sql::Statement& statement);

/// Returns the locations of the Hive and filesystem tables whose definition or data the statement
/// would drop or move. Changes nothing.
Result<std::vector<std::string>> AffectedLocations(const sql::Statement& statement,
                                                   PlanContext& context);

}  // namespace inlet
