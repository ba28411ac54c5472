// These run each kind of statement. They are grouped by the file that defines them.
#pragma once

#include <string>
#include <vector>

#include "planner/planner.h"
#include "sql/ast.h"
#include "statements/result.h"

namespace inlet::statements {

// namespaces.cc

Status Run(const sql::CreateCatalog& create, PlanContext& context);
Status Run(const sql::CreateDatabase& create, PlanContext& context);
Status Run(const sql::AlterDatabase& alter, PlanContext& context);
Status Run(const sql::Use& use, PlanContext& context);
Status Run(const sql::ModuleStatement& statement, PlanContext& context);

// create.cc

Status Run(const sql::CreateTable& create, PlanContext& context);
Status Run(const sql::CreateView& create, PlanContext& context);

// alter.cc

Status Run(const sql::AlterTable& alter, PlanContext& context);

// drop.cc

Status Run(const sql::Drop& drop, PlanContext& context);
/// Fails if the query, which is valid now, reads what `drop` would take away. Changes nothing.
Status CheckReplaceable(const sql::Drop& drop, const sql::Query& query, const PlanContext& context);

// partitions.cc

Status Run(const sql::Truncate& truncate, PlanContext& context);
Status ChangePartitions(const sql::AlterTable::AddPartitions& add, const ResolvedTable& table,
                        const PlanContext& context);
Status ChangePartitions(const sql::AlterTable::DropPartitions& drop, const ResolvedTable& table,
                        const PlanContext& context);
Status ChangePartitions(const sql::AlterTable::RepairPartitions& repair, const ResolvedTable& table,
                        const PlanContext& context);
/// Returns the sorted names of the partitions that have the values of `spec`.
Result<std::vector<std::string>> ListPartitionNames(const ResolvedTable& table,
                                                    const sql::PartitionSpec& spec,
                                                    const PlanContext& context);

// show.cc

Result<StatementResult> Answer(const sql::Show& show, sql::Dialect dialect, PlanContext& context);
Result<StatementResult> Answer(const sql::Describe& describe, PlanContext& context);

}  // namespace inlet::statements
