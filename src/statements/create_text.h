// These print definitions as SQL that creates them again. The values of secret options are masked.
#pragma once

#include <string>

#include "catalog/catalog_manager.h"
#include "sql/ast.h"

namespace inlet::statements {

/// Returns what makes a column computed or metadata, as in `AS a + 1`; empty for a physical one.
std::string ColumnExtras(const Column& column);
/// Returns what follows a column's name, with the short names of types.
std::string ColumnTypeText(const Column& column);

/// Returns a view's query with the secrets in its OPTIONS hints masked.
std::string MaskHints(std::string_view query);

/// Only a Hive table is written in Hive's dialect.
Result<std::string> CreateTableText(const ResolvedTable& table, sql::Dialect dialect);
std::string CreateViewText(const ResolvedTable& view);
std::string CreateCatalogText(const std::string& name, const std::string& comment,
                              const Properties& options);

}  // namespace inlet::statements
