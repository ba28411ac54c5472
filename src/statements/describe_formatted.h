#pragma once

#include "catalog/catalog_manager.h"
#include "statements/result.h"

namespace inlet::statements {

/// Returns all that the catalog knows of a table or a view, in Hive's three columns and under its
/// headings. Secrets are masked.
Result<StatementResult> DescribeFormatted(const ResolvedTable& table);

}  // namespace inlet::statements
