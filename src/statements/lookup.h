// These resolve the names in a statement. Errors point at the name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "planner/planner.h"

namespace inlet::statements {

/// Returns a database as a name with an empty table. A name of no parts is the current database.
QualifiedName QualifyDatabase(const sql::Name& name, const PlanContext& context);
Result<Database> GetDatabase(const sql::Name& name, const PlanContext& context);

Result<std::optional<ResolvedTable>> FindTable(const sql::Name& name, const PlanContext& context);
Result<ResolvedTable> GetTable(const sql::Name& name, const PlanContext& context);

/// Returns "table" or "view".
std::string_view KindOf(const TableDefinition& table);
/// Fails unless the table is, or is not, a view.
Status CheckKind(const ResolvedTable& table, bool is_view, const Span& span);

bool IsFilesystemTable(const TableDefinition& table);
/// Returns where a Hive, Hudi or filesystem table's files are.
std::optional<std::string> LocationOf(const TableDefinition& table, const PlanContext& context);

/// Warns of each secret that the table's options spell out, if its catalog is a shared one.
void WarnOfStoredSecrets(const QualifiedName& name, const TableDefinition& table,
                         const CatalogManager& catalogs);

}  // namespace inlet::statements
