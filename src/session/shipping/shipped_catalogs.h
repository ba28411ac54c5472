#pragma once

#include <vector>

#include "base/json.h"
#include "catalog/catalog_manager.h"

namespace inlet {

Json DescribeProperties(const Properties& properties);
Properties RestoreProperties(const Json& description);

/// Describes as much of a session's catalogs as a plan over `tables` needs. Refuses tables that no
/// other machine can reach.
Result<Json> DescribeCatalogs(const CatalogManager& catalogs,
                              const std::vector<ResolvedTable>& tables);

/// Connects to the catalogs, and pins the tables, so that every worker makes the same plan however
/// late it starts.
Status RestoreCatalogs(const Json& description, CatalogManager& catalogs);

}  // namespace inlet
