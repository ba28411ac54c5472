#pragma once

#include "catalog/catalog_manager.h"

namespace inlet::jdbc {

/// Returns the catalogs of `'type' = 'jdbc'`, which show a server's tables and change nothing.
const CatalogExtension& JdbcCatalogExtension();

/// Returns the options of such a catalog, beside `type` and `default-database`.
const OptionList& JdbcCatalogOptions();

}  // namespace inlet::jdbc
